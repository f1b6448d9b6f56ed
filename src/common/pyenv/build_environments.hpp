// This file holds the directory names by which an installer's isolated build environment can be
// recognised.
#pragma once

#include <string_view>

namespace torch_arch_guard {

/// The `build` tool's environments start with this name, and pip's start with "pip-" and this name.
constexpr std::string_view kBuildEnvironment = "build-env-";
/// uv creates its build environments in a directory with this name.
constexpr std::string_view kUvBuildsDirectory = "builds-v0";

}  // namespace torch_arch_guard
