#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/arch/arch.hpp"

/// Does this device code run on that GPU under that driver? See docs/compatibility.md.
namespace torch_arch_guard {

/// Best first.
enum class Fit : std::uint8_t {
  kNative,
  kJit,
  kDisputed,  ///< desktop Ampere SASS on Orin, where the evidence conflicts
  kPtxTooNew,
  kCompressionTooNew,
  kDriverTooOld,
  kNoCode,
};

struct Outcome {
  Fit fit = Fit::kNoCode;
  Version needs = {};  ///< the oldest driver that serves, as a CUDA version; 0.0 if any or none

  bool runs() const { return fit <= Fit::kJit; }
  bool surely_fails() const { return fit > Fit::kDisputed; }
  bool blames_driver() const { return surely_fails() && fit != Fit::kNoCode; }
};

/// Whether the image suits the GPU under every driver that can read it.
bool arch_matches(const Image& image, Arch gpu);

/// What happens when the driver picks from `images`. `driver` is its CUDA version; without one,
/// the driver checks are skipped. `toolkit` is the CUDA version that built the code.
Outcome outcome(const Images& images, Arch gpu, std::optional<Version> driver,
                std::optional<Version> toolkit = std::nullopt);

/// A clause on how the code runs, or why it does not.
std::string explain(const Outcome& outcome, Arch gpu);

}  // namespace torch_arch_guard
