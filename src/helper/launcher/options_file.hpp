#pragma once

#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Puts the words of nvcc's --options-file in its place, as CMake's Makefiles hold paths in one.
void spell_out_options(Command& command);

}  // namespace torch_arch_guard::compile
