// Answers the requests that the Python package sends to the command line, as `_request NAME`.
// They have the format of the build helper's requests, but need the command line's libraries.
#pragma once

#include <string_view>

#include "runtime/support/json.hpp"

namespace torch_arch_guard::run {

/// Returns the reply to the request of this name. Throws Error for an unknown name or key.
Json answer_request(std::string_view name, std::string_view text);

}  // namespace torch_arch_guard::run
