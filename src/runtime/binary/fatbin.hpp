#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"
#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

/// Fatbin headers. The layout is in docs/compatibility.md.
namespace torch_arch_guard {

constexpr std::string_view kFatbinMagic = "\x50\xED\x55\xBA";

struct FatbinEntry {
  Image image;
  std::uint64_t payload_offset = 0;
  std::uint64_t payload_size = 0;   ///< as stored, without padding
  std::uint64_t unpacked_size = 0;  ///< 0 unless compressed
  std::uint64_t stored_size = 0;    ///< with header and padding
  bool obfuscated = false;          ///< only NVIDIA's tools can read the payload
  bool is_lto_output = false;       ///< a device link with -dlto made it
};

struct Fatbin {
  std::uint64_t offset = 0;
  std::uint64_t end = 0;
  std::vector<FatbinEntry> entries;

  Images images() const;
};

/// Sees each entry before the next is read, so that a stream can hand over its payload.
using EntryVisitor = std::function<void(const FatbinEntry&)>;

/// Reads the fatbin at `offset`, which must end by `limit`. Throws if it is damaged.
Fatbin read_fatbin(Source& file, std::uint64_t offset, std::uint64_t limit,
                   const EntryVisitor& visit = nullptr);

/// The first `most` fatbins of a section that holds nothing else but zeros.
std::vector<Fatbin> read_fatbins(Source& file, const Section& section, std::size_t most = SIZE_MAX);

}  // namespace torch_arch_guard
