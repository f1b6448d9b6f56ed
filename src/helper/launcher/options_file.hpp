// This file expands nvcc's --options-file argument.
#pragma once

#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Replaces `--options-file FILE` in the command with the arguments in FILE, so that the include
/// paths that CMake's Makefile generator puts there can be rewritten. Leaves the command unchanged
/// if the file contains a backslash, a single quote or a dollar sign.
void expand_options_file(Command& command);

}  // namespace torch_arch_guard::compile
