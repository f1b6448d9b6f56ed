// Decides from a project's files whether it builds against torch, without running any of them.
// `run` changes the build of such a project, and leaves every other project alone.
#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// Returns whether the text of a pyproject.toml lists torch among the requirements of its build.
bool lists_torch_as_build_requirement(std::string_view pyproject);

/// Returns whether the project in `directory` builds an extension that works with only one torch.
bool builds_torch_extension(const std::string& directory);

}  // namespace torch_arch_guard
