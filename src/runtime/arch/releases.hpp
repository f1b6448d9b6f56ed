#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/arch/arch.hpp"

/// What CUDA releases and driver branches have to do with each other.
namespace torch_arch_guard {

struct CudaRelease {
  Version cuda;
  Version isa;
  int lowest_arch;
  int highest_arch;
  int driver_branch;
  int newest_gcc;

  /// Else it was only a driver.
  bool has_toolkit() const { return newest_gcc != 0; }
};

/// Oldest first.
const std::vector<CudaRelease>& cuda_releases();
/// Null for a release that the table does not list.
const CudaRelease* find_release(Version cuda);

/// The newest PTX that this CUDA version emits and compiles. Unlisted versions go by rule.
Version isa_of(Version cuda);
/// The oldest CUDA version that compiles this PTX.
Version cuda_for_isa(Version isa);
/// The oldest driver, as a CUDA version, that runs programs built with this toolkit.
Version driver_floor(Version toolkit);
/// The part of a release that names its runtime library: "13", but "10.2".
std::string cudart_series(Version cuda);
/// Whether programs of these two releases load one runtime library.
inline bool same_runtime(Version a, Version b) { return driver_floor(a) == driver_floor(b); }
/// Unknown for branches newer than the table, so that they cause no alarm.
std::optional<Version> cuda_of_driver_branch(int branch);
/// "driver 550 (CUDA 12.4)".
std::string driver_for(Version cuda);
/// Only retired GPUs have one.
std::optional<int> last_driver_branch(Arch gpu);
/// Whether some driver for this GPU offers this CUDA version.
bool driver_can_reach(Arch gpu, Version cuda);

Version first_toolkit_with(Suffix suffix);
/// Whether a toolkit knows `arch`, by the tables. Unlisted toolkits bring no retired arch back.
bool may_build(Version toolkit, Arch arch);
/// The newest toolkit that builds for `arch`, and that a Jetson can have; null if none in the table
/// does.
const CudaRelease* newest_toolkit_for(Arch arch);
/// "CUDA 11.8 or older" or "CUDA 12.8 or newer": the toolkits that know `arch`.
std::string toolkits_for(Arch arch);

/// What a compiler can build.
struct Nvcc {
  Version version;               ///< 0.0 if unknown
  std::vector<Arch> archs = {};  ///< as it lists them, lowest first; if empty, the tables tell

  bool builds(Arch arch) const;
  /// `archs`, or what the tables tell.
  std::vector<Arch> known_archs() const;
  /// The newest image of this kind that it builds and that runs on the GPU.
  std::optional<Image> nearest_image(ImageKind kind, Arch gpu) const;
};

}  // namespace torch_arch_guard
