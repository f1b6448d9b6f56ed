#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "helper/launcher/cache.hpp"
#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// ccache and sccache take a source at another path for another source. So under them a `directory`
/// gets a spelling that is the same wherever it and the build are: a relative path if the build is
/// inside it, and otherwise the relative path of `link`, which is made to point at it.
std::optional<std::string> stable_alias(const std::string& directory, const std::string& link);

/// Whether C++ text asks for its own path, which another spelling would change. The messages of
/// `assert` and of torch's checks do not count.
bool uses_own_path(std::string_view text);

/// sccache keeps the results of nvcc's inner steps, to which nvcc hands the source's real path. So
/// nvcc gets an empty file in the cache, and the source as its last forced include.
void hide_real_path(Command& command, const Cache& cache);

}  // namespace torch_arch_guard::compile
