#pragma once

#include <string>

namespace torch_arch_guard::cli {

/// The end of the log on standard input. Unless it was `asked_for`, the input may be a shell
/// loop's, so it is only looked at, and an idle pipe is not waited for.
std::string read_log(bool asked_for);

}  // namespace torch_arch_guard::cli
