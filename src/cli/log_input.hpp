#pragma once

#include <string>

namespace torch_arch_guard::cli {

/// The end of the log on standard input. Unless it was `asked_for`, input is only taken from a file
/// or from a pipe that already has some, so that an idle pipe which we inherited cannot hang us.
std::string read_log(bool asked_for);

}  // namespace torch_arch_guard::cli
