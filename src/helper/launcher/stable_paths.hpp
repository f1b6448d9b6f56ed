// This file makes the paths in a compile command independent of where the build is, so that ccache
// and sccache get hits across build directories.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "helper/launcher/cache.hpp"
#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Returns an alias for `directory` that stays the same wherever the directory and the build are.
/// ccache and sccache need this, because they treat a source at another path as another source.
///
/// If the current directory is inside `directory`, the alias is a relative path such as "../..".
/// Otherwise it is the relative path of `link`, which is created as a symlink to `directory`.
/// Returns nullopt if no alias can be made.
std::optional<std::string> stable_alias(const std::string& directory, const std::string& link);

/// Returns whether C++ `text` uses its file's path, as `__FILE__` does, so that an alias would
/// change the program. The paths in the messages of `assert` and of torch's checks are ignored.
bool uses_file_path(std::string_view text);

/// Rewrites an nvcc command to compile an empty file in the cache, with the real source as the last
/// `-include`. sccache caches nvcc's internal steps, and nvcc passes them the real path of its
/// input file, which would differ from one build directory to the next.
void hide_real_path(Command& command, const Cache& cache);

}  // namespace torch_arch_guard::compile
