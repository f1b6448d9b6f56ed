#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "host/layout.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::cli {

int run_cmake_dir() {
  const std::string program = os::own_path();
  const std::string folder =
      os::to_text(os::to_path(program).parent_path().parent_path()) + layout::kCMakePackage;
  if (!os::exists(folder + "/TorchArchGuardConfig.cmake")) {
    fail({quote(program), " has no CMake package beside it.\n", layout::kIfMissing});
  }
  print_line(folder);
  return kFine;
}

}  // namespace torch_arch_guard::cli
