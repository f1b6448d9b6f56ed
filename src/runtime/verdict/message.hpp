#pragma once

#include <string>
#include <string_view>

#include "runtime/verdict/verdict.hpp"

/// A verdict in the words of an import.
namespace torch_arch_guard {

/// What is wrong, the evidence and the fix. Empty if there is nothing to say.
std::string message(const Verdict& verdict);

/// What follows the message of a refusal: how to `action` ("import") all the same.
std::string way_around(const Verdict& verdict, std::string_view action);

/// "libtorch 2.1.0 has 3.5 5.0 8.6+PTX".
std::string describe(const Libtorch& torch);

}  // namespace torch_arch_guard
