// This file answers which archs a CUDA release can build, which PTX version it uses, and which
// drivers run it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

/// CudaRelease stores one row of toolkits.inc: a CUDA version with its PTX ISA version, the range
/// of archs that it builds, its first driver branch and the newest GCC that it accepts.
struct CudaRelease {
  Version cuda;
  Version isa;
  int lowest_arch;
  int highest_arch;
  int driver_branch;
  int newest_gcc;

  /// Returns false for a release that was only a driver, such as CUDA 12.7.
  bool has_toolkit() const { return newest_gcc != 0; }
};

/// Returns all known CUDA releases, oldest first.
const std::vector<CudaRelease>& cuda_releases();
/// Returns the row for a CUDA version, or null if the table does not list that version.
const CudaRelease* find_release(Version cuda);

/// Returns the newest PTX ISA version that this CUDA version emits and compiles. For a version that
/// the table does not list, the result is extrapolated.
Version isa_of(Version cuda);
/// Returns the oldest CUDA version that can compile PTX of this ISA version.
Version cuda_for_isa(Version isa);
/// Returns the oldest driver, as a CUDA version, that runs programs built with this toolkit.
Version driver_floor(Version toolkit);
/// Returns the part of a CUDA version that identifies its runtime library (cudart): "13" for CUDA
/// 13.x, but "10.2" for CUDA 10.2.
std::string cudart_series(Version cuda);
/// Returns whether programs built with these two CUDA releases load the same runtime library.
inline bool same_runtime(Version a, Version b) { return driver_floor(a) == driver_floor(b); }
/// Returns the CUDA version that a driver branch supports. Returns nullopt for a branch newer than
/// the table, so that a new driver is never reported as too old.
std::optional<Version> cuda_of_driver_branch(int branch);
/// Describes the first driver that supports a CUDA version, as in "driver 550 (CUDA 12.4)".
std::string driver_for(Version cuda);
/// Returns the last driver branch that supports a retired GPU, or nullopt if current drivers still
/// support the GPU.
std::optional<int> last_driver_branch(Arch gpu);
/// Returns whether any driver supports both this GPU and this CUDA version.
bool driver_exists_for(Arch gpu, Version cuda);

/// Returns the oldest toolkit that accepts an arch suffix, or 0.0 for Suffix::kNone.
Version first_toolkit_with(Suffix suffix);
/// Returns whether a toolkit can build `arch`, according to the tables. A toolkit that the tables
/// do not list is assumed to build every arch that the newest listed toolkit has not dropped.
bool may_build(Version toolkit, Arch arch);
/// Returns the newest toolkit that builds `arch`, or null if the table has none. For a Jetson, only
/// the toolkits that its JetPack offers count.
const CudaRelease* newest_toolkit_for(Arch arch);
/// Describes the toolkits that build `arch`, as in "CUDA 11.8 or older" or "CUDA 12.8 or newer".
std::string toolkits_for(Arch arch);

/// Nvcc stores the version of a CUDA compiler and the archs that it can build.
struct Nvcc {
  Version version;  ///< the toolkit's version; 0.0 if unknown
  /// The archs that nvcc itself lists, lowest first. If this is empty, the tables are used instead.
  std::vector<Arch> archs = {};

  bool builds(Arch arch) const;
  /// Returns `archs`, or if that is empty, the archs that the tables give for `version`.
  std::vector<Arch> known_archs() const;
  /// Returns the newest image of this kind that the compiler can build and that runs on the GPU.
  std::optional<Image> nearest_image(ImageKind kind, Arch gpu) const;
};

}  // namespace torch_arch_guard
