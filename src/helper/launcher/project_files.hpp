// This file scans a source and the project headers that it includes, without running the
// preprocessor.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Returns whether `predicate` is true for the text of the command's source or of a project header
/// that it includes. A project header is included with quotes, and is either beside the including
/// file or in a `-I` directory outside site-packages. `torch` is the directory of the torch
/// package.
bool any_project_file(const Command& command, const std::string& torch,
                      const std::function<bool(std::string_view)>& predicate);

}  // namespace torch_arch_guard::compile
