#pragma once

#include <cstdint>
#include <vector>

#include "runtime/arch/arch.hpp"

/// What is known of single archs. The table, with its sources, is runtime/tables/archs.inc.
namespace torch_arch_guard {

constexpr Arch kOrin = {87};
/// One chip, which CUDA 13 renamed. Source: Spack's CUDA package.
constexpr Arch kThorInCuda12 = {101};
constexpr Arch kThor = {110};

enum ArchTrait : std::uint8_t {
  kTegra = 1,       ///< shares SASS with no other member of its generation, in either direction
  kIntegrated = 2,  ///< shares a chip with an Arm CPU
  kCommon = 4,      ///< is among those that the keyword "Common" builds for
  kColumn = 8,      ///< stands for its kind in the matrix that `inspect` prints
};

struct ArchFacts {
  int number = 0;
  char generation[12] = "";
  unsigned traits = 0;
  Version first_toolkit = {};  ///< 0.0 where the toolkits' ranges tell
  Version last_cuda = {};      ///< of the last JetPack for it; 0.0 if that is still to come

  bool has(ArchTrait trait) const { return (traits & trait) != 0; }
};

/// Lowest first.
std::vector<ArchFacts> notable_archs();
/// Blank for an arch that the table does not list. A suffix makes no difference.
ArchFacts facts_of(Arch arch);

}  // namespace torch_arch_guard
