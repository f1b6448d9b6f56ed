#pragma once

#include <set>
#include <string>
#include <string_view>

/// torch::zeros and its kin share one header, which includes a hundred operators and all of
/// autograd. Nearly every source calls one, so that header is cut down to the functions named.
namespace torch_arch_guard::lean {

constexpr std::string_view kFactoriesHeader = "torch/csrc/autograd/generated/variable_factories.h";
constexpr std::string_view kVariableHeader = "torch/csrc/autograd/variable.h";

std::string only_factories(std::string_view header, const std::set<std::string_view>& names);

/// The factories, calling a copy of `make_variable` that needs none of autograd's headers. The copy
/// is cut from this torch's own variable.h. They come back unchanged if that has another shape.
std::string without_autograd(std::string factories, std::string_view variable_header);

}  // namespace torch_arch_guard::lean
