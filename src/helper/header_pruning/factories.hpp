// This file cuts torch's header of tensor factories, such as torch::zeros, down to the functions
// that a source names. Nearly every source calls a factory, and the full header includes a hundred
// operators and all of autograd.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace torch_arch_guard::pruning {

constexpr std::string_view kFactoriesHeader = "torch/csrc/autograd/generated/variable_factories.h";
constexpr std::string_view kVariableHeader = "torch/csrc/autograd/variable.h";

/// Returns the text of the factories' `header` with every factory removed that is not in `names`.
std::string only_factories(std::string_view header, const std::set<std::string_view>& names);

/// Rewrites the text of `factories` to call a copy of `make_variable` that needs none of autograd's
/// headers. The copy is taken from `variable_header`, the text of the installed torch's variable.h.
/// Returns `factories` unchanged if either text does not have the expected form.
std::string without_autograd(std::string factories, std::string_view variable_header);

}  // namespace torch_arch_guard::pruning
