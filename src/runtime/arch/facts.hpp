// This file looks up the properties of individual archs. The data and its sources are in
// runtime/tables/archs.inc.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/arch/arch.hpp"

namespace torch_arch_guard {

constexpr Arch kOrin = {87};
/// Jetson Thor is one chip with two numbers: CUDA 12 calls it 10.1, and CUDA 13 calls it 11.0.
/// Source: Spack's CUDA package.
constexpr Arch kThorInCuda12 = {101};
constexpr Arch kThor = {110};

/// ArchTrait lists the bit flags of `ArchFacts::traits`.
enum ArchTrait : std::uint8_t {
  /// The arch is a Tegra: it runs no SASS of other archs in its generation, and they do not run its
  /// SASS.
  kTegra = 1,
  /// The GPU is on the same chip as an Arm CPU.
  kIntegrated = 2,
  /// The keyword "Common" in an arch list includes this arch.
  kCommon = 4,
  /// The arch has a column in the table of GPUs that `inspect` prints.
  kColumn = 8,
};

/// ArchFacts stores one row of archs.inc: the generation name and special properties of an arch.
struct ArchFacts {
  int number = 0;
  char generation[12] = "";
  unsigned traits = 0;
  /// The oldest toolkit that builds the arch; 0.0 if that follows from the arch ranges in
  /// toolkits.inc.
  Version first_toolkit = {};
  /// The newest CUDA of the last JetPack for this arch; 0.0 if there is no such limit yet.
  Version last_cuda = {};

  bool has(ArchTrait trait) const { return (traits & trait) != 0; }
};

/// Returns every row of archs.inc, lowest arch first.
std::vector<ArchFacts> notable_archs();
/// Returns the row of archs.inc for `arch`, ignoring its suffix. For an unlisted arch, only
/// `number` is filled in.
ArchFacts facts_of(Arch arch);

}  // namespace torch_arch_guard
