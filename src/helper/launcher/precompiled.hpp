#pragma once

#include <optional>
#include <string>

#include "helper/launcher/pruned_headers.hpp"

namespace torch_arch_guard::compile {

/// A precompiled header to include ahead of the source. Making one costs a little more than it
/// saves a single source, so that waits until a second source, or a second build, needs the same
/// headers.
std::optional<std::string> precompiled_header(const Command& command, const LeanHeaders& headers,
                                              const Cache& cache);

}  // namespace torch_arch_guard::compile
