// This file holds the rules that decide whether device code runs on a given GPU under a given
// driver. docs/compatibility.md explains them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

// The oldest driver, as a CUDA version, that reads zstd-compressed fatbins. Source:
// pytorch/pytorch#161316.
constexpr Version kFirstZstdDriver = {12, 4};
// The oldest toolkit that can compress with zstd, which is the first to have --compress-mode.
constexpr Version kFirstZstdToolkit = {12, 8};

// Jetson Orin rejects SASS for desktop Ampere under CUDA 12 (jax-ml/jax#40492), and accepts it from
// CUDA 13.2 on (pytorch/pytorch#186285). For the drivers in between, reports disagree.
constexpr Version kOrinDisputedFrom = {13, 0};
constexpr Version kOrinUnifiedFrom = {13, 2};

/// Fit says how device code runs on a GPU, or why it does not. The values are ordered from best to
/// worst.
enum class Fit : std::uint8_t {
  kNative,
  kJit,
  kDisputed,  ///< SASS for desktop Ampere on Orin, under a driver for which reports disagree
  kIgnored,   ///< a JIT variable makes the driver ignore the image that would run
  kPtxTooNew,
  kCompressionTooNew,
  kDriverTooOld,
  kNoCode,
};

/// Outcome stores whether some device code runs on one GPU, and the driver that the code needs.
struct Outcome {
  Fit fit = Fit::kNoCode;
  /// The oldest driver that runs the code, as a CUDA version; 0.0 if any driver does, or if none
  /// does.
  Version needs = {};

  bool runs() const { return fit <= Fit::kJit; }
  bool surely_fails() const { return fit > Fit::kDisputed; }
  /// Returns whether the code fails because the driver is too old.
  bool blames_driver() const { return fit > Fit::kIgnored && fit != Fit::kNoCode; }
};

/// Jit says which images the driver considers: both SASS and PTX, only PTX (CUDA_FORCE_PTX_JIT), or
/// only SASS (CUDA_DISABLE_PTX_JIT).
enum class Jit : std::uint8_t { kAsNeeded, kForced, kDisabled };

/// DriverMode stores what the rules need to know about a driver: its CUDA version and JIT setting.
/// If the version is unknown, the checks that depend on it are skipped.
struct DriverMode {
  std::optional<Version> cuda;
  Jit jit = Jit::kAsNeeded;

  DriverMode(std::optional<Version> version, Jit how = Jit::kAsNeeded) : cuda(version), jit(how) {}
  DriverMode(Version version) : cuda(version) {}
  DriverMode(std::nullopt_t /*none*/ = std::nullopt) {}
};

/// Returns whether the image's arch is compatible with the GPU under every driver that can read the
/// image.
bool arch_matches(const Image& image, Arch gpu);

/// Predicts what happens when the driver picks one of `images` for the GPU. `toolkit` is the CUDA
/// version that built the images.
Outcome outcome(const Images& images, Arch gpu, DriverMode driver,
                std::optional<Version> toolkit = std::nullopt);

/// Returns a clause for a message that says how the code runs, or why it does not.
std::string explain(const Outcome& outcome, Arch gpu);

}  // namespace torch_arch_guard
