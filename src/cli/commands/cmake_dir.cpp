// This file implements the --cmake-dir option, which prints the directory of the installed CMake
// package.

#include "cli/commands/commands.hpp"
#include "cli/commands/output.hpp"
#include "common/util/install_layout.hpp"
#include "common/util/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::cli {

int run_cmake_dir() {
  const std::string directory = layout::install_prefix() + layout::kCMakePackage;
  if (!os::exists(directory + "/TorchArchGuardConfig.cmake")) {
    fail({quote(os::executable_path()), " has no CMake package beside it.\n", layout::kIfMissing});
  }
  print_line(directory);
  return kFine;
}

}  // namespace torch_arch_guard::cli
