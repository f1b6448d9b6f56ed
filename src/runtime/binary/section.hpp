// This file defines the description of a section that the ELF and PE readers share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torch_arch_guard {

/// SectionRole says what a section holds, as far as the search for device code and manifests cares.
enum class SectionRole : std::uint8_t {
  kOther,
  kData,  ///< ordinary data, which may hold fatbins among other bytes
  kFatbins,
  kRelocatableFatbins,
  kManifest,
};

/// Section stores the role and byte range of one section of an ELF or PE file. The readers have
/// checked that the range lies inside the file.
struct Section {
  SectionRole role = SectionRole::kOther;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t type = 0;     ///< ELF's sh_type
  std::uint32_t link = 0;     ///< ELF's sh_link
  std::uint32_t address = 0;  ///< PE's VirtualAddress

  std::uint64_t end() const { return offset + size; }
  bool holds_fatbins() const {
    return role == SectionRole::kFatbins || role == SectionRole::kRelocatableFatbins;
  }
};

using Sections = std::vector<Section>;

}  // namespace torch_arch_guard
