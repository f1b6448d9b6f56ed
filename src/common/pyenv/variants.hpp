// This file recognises variants: alternative builds of one library, from which a package loads one.
#pragma once

#include <string>

namespace torch_arch_guard {

/// Returns a key that is equal for files that are variants of each other. Plain libraries are
/// variants if their names differ only in digits. Any files are variants if their paths differ only
/// in an arch or a CUDA version, as sm90/ops.so and sm100/ops.so do.
std::string variant_key(const std::string& path);
/// Returns whether two different files are alternative builds of one library, such as for FFmpeg 5
/// and 6.
bool are_variants(const std::string& first, const std::string& second);

}  // namespace torch_arch_guard
