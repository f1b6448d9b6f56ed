#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torch_arch_guard {

enum class SectionRole : std::uint8_t {
  kOther,
  kData,  ///< may hold fatbins among other bytes
  kFatbins,
  kRelocatableFatbins,
  kManifest,
};

/// A part of an ELF or PE file. It lies inside the file.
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
