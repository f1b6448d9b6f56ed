#pragma once

#include <string>
#include <string_view>

#include "runtime/verdict/verdict.hpp"

/// From a verdict and a policy to what the loading of a module does.
namespace torch_arch_guard {

/// TORCH_ARCH_GUARD if it is set and valid, else the manifest's. A bad value fills `complaint`.
Policy effective_policy(const Manifest& manifest, std::string* complaint = nullptr);

struct Decision {
  bool refuse = false;
  std::string message;  ///< empty if there is nothing to say
  Verdict verdict;
};

/// `action` is what a refusal stops, such as "import".
Decision decide(Verdict verdict, Policy policy, std::string_view action);

}  // namespace torch_arch_guard
