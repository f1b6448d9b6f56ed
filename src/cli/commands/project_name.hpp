// This header validates the project name that is given to the `init` command.

#pragma once

#include <string>

namespace torch_arch_guard {

/// Throws Error, suggesting a similar valid name, unless `name` is one that Python can import and
/// pip can install.
void check_project_name(const std::string& name);

}  // namespace torch_arch_guard
