// This file lists the C++ names that torch has removed: those for which `run` supplies shims, and
// those for which no shim is possible.
#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// These are the prefixes of the removed names that the shims define.
constexpr std::string_view kRemovedNames[] = {
#include "common/tables/legacy_names.inc"
};

/// These are the path prefixes of the headers that torch has removed.
constexpr std::string_view kRemovedHeaders[] = {"THC/THC", "TH/TH", "ATen/CUDAGeneratorImpl.h"};

/// These are parts of the removed names that have no shim: the tensor types of TH and THC, and
/// their headers.
constexpr std::string_view kUnshimmedNames[] = {
#include "common/tables/unshimmed_names.inc"
};

constexpr const char* kUnshimmedNamesCause =
    "A source works on TH's or THC's own tensors, which torch 1.11 and later do not have.";
constexpr const char* kUnshimmedNamesFix =
    "port it to at::Tensor, or use the torch version that it was written for.";

/// Returns whether `text` mentions a removed name that has no shim.
inline bool has_unshimmed_name(std::string_view text) {
  return std::any_of(std::begin(kUnshimmedNames), std::end(kUnshimmedNames),
                     [&](std::string_view name) { return contains(text, name); });
}

}  // namespace torch_arch_guard
