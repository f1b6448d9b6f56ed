// This file builds and caches precompiled headers for the pruned torch headers.
#pragma once

#include <optional>
#include <string>

#include "helper/launcher/pruned_headers.hpp"

namespace torch_arch_guard::compile {

/// Returns the path of a precompiled header to pass with `-include`, or nullopt if there is none to
/// use. Building one costs slightly more than it saves a single source, so it is built only when a
/// second source, or a second build, needs the same headers.
std::optional<std::string> precompiled_header(const Command& command, const PrunedHeaders& headers,
                                              const Cache& cache);

}  // namespace torch_arch_guard::compile
