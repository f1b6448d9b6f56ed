#include "runtime/arch/rules.hpp"

#include <algorithm>

#include "runtime/arch/facts.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

// Maps Thor's CUDA 12 number to its CUDA 13 number, and leaves other archs unchanged.
Arch with_current_thor_number(Arch arch) {
  return arch.plain() == kThorInCuda12 ? Arch{kThor.number, arch.suffix} : arch;
}

bool is_tegra(Arch arch) { return facts_of(arch).has(kTegra); }

// Returns whether SASS matches the GPU under the rules of CUDA 13.2 and later, where nvJitLink
// treats the Tegra archs 8.7 and 8.8 as ordinary members of their generation.
bool matches_under_unified_tegra(const Image& image, Arch gpu) {
  return image.kind == ImageKind::kSass && image.arch.generation() == 8 && gpu.generation() == 8 &&
         image.arch.number < gpu.number;
}

Outcome load_image(const Image& image, std::optional<Version> driver) {
  const bool ptx = image.kind == ImageKind::kPtx;
  const Version to_compile = ptx && image.isa.major > 0 ? cuda_for_isa(image.isa) : Version{};
  const Version to_unpack = image.compression == Compression::kZstd ? kFirstZstdDriver : Version{};
  const Version needs = std::max(to_compile, to_unpack);
  if (driver && *driver < to_compile) return {Fit::kPtxTooNew, needs};
  if (driver && *driver < to_unpack) return {Fit::kCompressionTooNew, needs};
  return {ptx ? Fit::kJit : Fit::kNative, needs};
}

Outcome pick_image(const Images& images, Arch gpu, std::optional<Version> driver) {
  const bool unified = driver && *driver >= kOrinUnifiedFrom;
  const Image* sass = nullptr;
  Outcome otherwise;
  for (const Image& image : images) {
    const bool later = matches_under_unified_tegra(image, gpu);
    if (!arch_matches(image, gpu) && !(later && unified)) {
      const bool orin = later && gpu.number == kOrin.number;
      const bool disputed = orin && (!driver || *driver >= kOrinDisputedFrom);
      if (disputed && Fit::kDisputed < otherwise.fit) {
        otherwise = {Fit::kDisputed, kOrinUnifiedFrom};
      }
    } else if (image.kind == ImageKind::kSass) {
      if (sass == nullptr || sass->arch < image.arch) sass = &image;
    } else if (const Outcome jit = load_image(image, driver); jit.fit < otherwise.fit) {
      otherwise = jit;
    }
  }
  if (sass == nullptr) return otherwise;
  Outcome native = load_image(*sass, driver);
  if (!arch_matches(*sass, gpu)) native.needs = kOrinUnifiedFrom;
  return native;
}

}  // namespace

bool arch_matches(const Image& image, Arch gpu) {
  if (image.kind == ImageKind::kIntermediate) return false;
  const Arch code = with_current_thor_number(image.arch);
  const Arch chip = with_current_thor_number(gpu);
  if (code.number == chip.number) return true;
  // Code for an arch such as 9.0a uses instructions that no other GPU has.
  if (code.suffix == Suffix::kSpecific) return false;
  // The driver can compile plain PTX for any newer GPU.
  if (image.kind == ImageKind::kPtx && code.suffix == Suffix::kNone) {
    return gpu.number >= image.arch.number;
  }
  // SASS, and PTX for a family such as 10.0f, run on later GPUs of one generation, except Tegras.
  return code.generation() == chip.generation() && chip.number > code.number && !is_tegra(code) &&
         !is_tegra(chip);
}

Outcome outcome(const Images& images, Arch gpu, DriverMode driver, std::optional<Version> toolkit) {
  Outcome result = pick_image(images, gpu, driver.cuda);
  if (driver.jit != Jit::kAsNeeded && result.runs()) {
    const ImageKind left = driver.jit == Jit::kForced ? ImageKind::kPtx : ImageKind::kSass;
    result = pick_image(only(images, left), gpu, driver.cuda);
    if (result.surely_fails()) result = {Fit::kIgnored};
  }
  if (result.fit == Fit::kNoCode || !toolkit) return result;
  result.needs = std::max(result.needs, driver_floor(*toolkit));
  if (driver.cuda && *driver.cuda < driver_floor(*toolkit)) result.fit = Fit::kDriverTooOld;
  return result;
}

std::string explain(const Outcome& outcome, Arch gpu) {
  const std::string driver = concat({"it needs ", driver_for(outcome.needs), " or newer"});
  switch (outcome.fit) {
    case Fit::kNative:
      return concat({"has SASS that runs on ", to_string(gpu)});
    case Fit::kJit:
      return concat({"only PTX for ", to_string(gpu), ", which the driver compiles at first use"});
    case Fit::kDisputed:
      return concat(
          {"the evidence for desktop Ampere SASS on Orin (8.7) conflicts: it fails under "
           "a CUDA 12 driver, runs from CUDA ",
           to_string(kOrinUnifiedFrom), " on, and is uncertain in between"});
    case Fit::kIgnored:
      return concat({"a JIT variable makes the driver ignore its code for ", to_string(gpu)});
    case Fit::kPtxTooNew:
      return concat({"its PTX is newer than the driver; ", driver});
    case Fit::kCompressionTooNew:
      return concat({"the driver cannot read its zstd compression; ", driver});
    case Fit::kDriverTooOld:
      return concat({"the driver is too old for its CUDA version; ", driver});
    case Fit::kNoCode:
      break;
  }
  return concat({"no SASS or PTX runs on ", to_string(gpu)});
}

}  // namespace torch_arch_guard
