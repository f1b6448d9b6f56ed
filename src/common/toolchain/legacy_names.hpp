#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

#include "runtime/support/text.hpp"

/// What torch has removed: the names that `run` stands in for, and those that it cannot.
namespace torch_arch_guard {

constexpr std::string_view kRemovedNames[] = {
#include "common/tables/legacy_names.inc"
};

/// How the paths of removed headers start.
constexpr std::string_view kRemovedHeaders[] = {"THC/THC", "TH/TH", "ATen/CUDAGeneratorImpl.h"};

constexpr std::string_view kLostNames[] = {
#include "common/tables/lost_names.inc"
};

constexpr const char* kLostNamesCause =
    "A source works on TH's or THC's own tensors, which torch 1.11 and later do not have.";
constexpr const char* kLostNamesFix = "port it to at::Tensor, or use a torch of its time.";

inline bool has_lost_name(std::string_view text) {
  return std::any_of(std::begin(kLostNames), std::end(kLostNames),
                     [&](std::string_view name) { return contains(text, name); });
}

}  // namespace torch_arch_guard
