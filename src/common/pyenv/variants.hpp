#pragma once

#include <string>

namespace torch_arch_guard {

/// Files for which this is the same are variants: libraries whose names differ only in digits, and
/// any whose paths differ only in an arch or a CUDA, such as sm90/ops.so and sm100/ops.so.
std::string variant_key(const std::string& path);
/// Whether two libraries are builds of one, such as for FFmpeg 5 and 6, of which the package picks.
bool are_variants(const std::string& first, const std::string& second);

}  // namespace torch_arch_guard
