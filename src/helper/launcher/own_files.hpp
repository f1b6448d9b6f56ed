#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "helper/launcher/command.hpp"

/// This file reads a source and the project's own headers without running the preprocessor.
namespace torch_arch_guard::compile {

/// Whether `holds` is true of the text of the source, or of a header that it includes in quotes
/// from beside it or from a `-I` directory outside the environment. `torch` is the directory of
/// that package.
bool any_own_file(const Command& command, const std::string& torch,
                  const std::function<bool(std::string_view)>& holds);

}  // namespace torch_arch_guard::compile
