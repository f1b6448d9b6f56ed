#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "host/layout.hpp"
#include "host/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::cli {

int run_cmake_dir() {
  const std::string folder = layout::own_prefix() + layout::kCMakePackage;
  if (!os::exists(folder + "/TorchArchGuardConfig.cmake")) {
    fail({quote(os::own_path()), " has no CMake package beside it.\n", layout::kIfMissing});
  }
  print_line(folder);
  return kFine;
}

}  // namespace torch_arch_guard::cli
