#pragma once

#include <string>
#include <string_view>

#include "runtime/support/json.hpp"
#include "runtime/verdict/verdict.hpp"

/// The one place where a verdict becomes words.
namespace torch_arch_guard {

/// What is wrong, the evidence and the fix. Empty if there is nothing to say.
std::string message(const Verdict& verdict);

/// What follows the message of a refusal: how to `action` ("import") all the same.
std::string way_around(const Verdict& verdict, std::string_view action);

/// What `__arch_report__()` returns.
Json to_json(const Verdict& verdict);

}  // namespace torch_arch_guard
