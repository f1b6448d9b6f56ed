#pragma once

#include <string_view>

/// How installers name the directories of isolated builds.
namespace torch_arch_guard {

constexpr std::string_view kBuildEnvironment = "build-env-";  ///< `build`'s, and after "pip-" pip's
constexpr std::string_view kUvsBuilds = "builds-v0";          ///< the parent of uv's

}  // namespace torch_arch_guard
