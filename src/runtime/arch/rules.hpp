#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/arch/arch.hpp"

/// Does this device code run on that GPU under that driver? See docs/compatibility.md.
namespace torch_arch_guard {

constexpr Version kFirstZstdDriver = {12, 4};   // pytorch/pytorch#161316
constexpr Version kFirstZstdToolkit = {12, 8};  // that of --compress-mode

// Orin rejects desktop Ampere SASS under CUDA 12 (jax-ml/jax#40492) and takes it from 13.2 on
// (pytorch/pytorch#186285). For the drivers in between, reports disagree.
constexpr Version kOrinDisputedFrom = {13, 0};
constexpr Version kOrinUnifiedFrom = {13, 2};

/// Best first.
enum class Fit : std::uint8_t {
  kNative,
  kJit,
  kDisputed,  ///< desktop Ampere SASS on Orin, where the evidence conflicts
  kIgnored,   ///< a variable tells the driver to pass over the image that would serve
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
  bool blames_driver() const { return fit > Fit::kIgnored && fit != Fit::kNoCode; }
};

/// Which images the driver considers.
enum class Jit : std::uint8_t { kAsNeeded, kForced, kDisabled };

/// What the rules need to know of a driver. Without its CUDA version, those checks are skipped.
struct DriverMode {
  std::optional<Version> cuda;
  Jit jit = Jit::kAsNeeded;

  DriverMode(std::optional<Version> version, Jit how = Jit::kAsNeeded) : cuda(version), jit(how) {}
  DriverMode(Version version) : cuda(version) {}
  DriverMode(std::nullopt_t /*none*/ = std::nullopt) {}
};

/// Whether the image suits the GPU under every driver that can read it.
bool arch_matches(const Image& image, Arch gpu);

/// What happens when the driver picks from `images`. `toolkit` is the CUDA version that built them.
Outcome outcome(const Images& images, Arch gpu, DriverMode driver,
                std::optional<Version> toolkit = std::nullopt);

/// A clause on how the code runs, or why it does not.
std::string explain(const Outcome& outcome, Arch gpu);

}  // namespace torch_arch_guard
