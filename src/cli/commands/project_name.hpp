#pragma once

#include <string>

namespace torch_arch_guard {

/// Throws Error, with the nearest usable name, unless Python can import it and pip can install it.
void check_project_name(const std::string& name);

}  // namespace torch_arch_guard
