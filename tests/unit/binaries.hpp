// This header builds ELF, PE, fatbin and archive files in memory, for tests of their readers.
// Each record is written field by field from its specification, so that no offset is shared with
// the readers under test.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard::make {

using Bytes = std::string;
using Numbers = std::initializer_list<std::uint64_t>;

inline Bytes little_endian(int width, Numbers numbers) {
  Bytes bytes;
  for (std::uint64_t number : numbers) {
    for (int i = 0; i < width; ++i, number >>= 8U) bytes += static_cast<char>(number);
  }
  return bytes;
}
inline Bytes u8(Numbers numbers) { return little_endian(1, numbers); }
inline Bytes u16(Numbers numbers) { return little_endian(2, numbers); }
inline Bytes u32(Numbers numbers) { return little_endian(4, numbers); }
inline Bytes u64(Numbers numbers) { return little_endian(8, numbers); }
inline Bytes zeros(std::size_t count) { return Bytes(count, '\0'); }
inline Bytes aligned(const Bytes& bytes, std::size_t to) {
  return bytes + zeros((to - bytes.size() % to) % to);
}
inline Bytes patched(Bytes bytes, std::size_t at, const Bytes& patch) {
  return bytes.replace(at, patch.size(), patch);
}
inline Bytes cut(const Bytes& bytes, std::size_t lost) {
  return bytes.substr(0, bytes.size() - lost);
}
/// Appends `text` to a string table, and returns its offset.
inline std::uint64_t add_string(Bytes& table, const std::string& text) {
  table += text + '\0';
  return table.size() - text.size() - 1;
}

struct ElfSection {
  std::string name;
  Bytes data;
  std::uint32_t type = 1;   // SHT_PROGBITS
  std::uint64_t flags = 2;  // SHF_ALLOC
  std::uint32_t link = 0;
};
using ElfSections = std::vector<ElfSection>;

struct ElfHeader {
  std::uint16_t machine = 62;
  std::uint8_t abi = 0;
  std::uint32_t version = 1;
  std::uint32_t flags = 0;
};

/// Returns an ELF file with these sections, numbered from 1, and one segment that covers them all.
inline Bytes elf(ElfSections sections, ElfHeader header = {}) {
  constexpr std::uint64_t kStart = 64 + 56;
  sections.push_back({".shstrtab", "", 3, 0});
  Bytes names = zeros(1);
  Bytes data;
  Bytes table = zeros(64);
  for (ElfSection& one : sections) {
    const std::uint64_t name = add_string(names, one.name);
    if (&one == &sections.back()) one.data = names;
    table += u32({name, one.type}) + u64({one.flags, 0, kStart + data.size(), one.data.size()}) +
             u32({one.link, 0}) + u64({1, 0});
    data += one.data;
  }
  return "\177ELF" + u8({2, 1, 1, 0, header.abi}) + zeros(7) + u16({3, header.machine}) +
         u32({header.version}) + u64({0, 64, kStart + data.size()}) + u32({header.flags}) +
         u16({64, 56, 1, 64, sections.size() + 1, sections.size()}) + u32({1, 4}) +
         u64({kStart, 0, 0, data.size(), 0, 1}) + data + table;
}

struct Symbol {
  std::string name;
  std::uint16_t section = 1;
  std::uint8_t info = 0x12;  // a global function
  std::uint8_t other = 0;
};

/// Returns a string table and a symbol table. They must be a file's first sections, because the
/// symbol table refers to section 1. The same holds for the sections that `dynamic` returns.
inline ElfSections symbols(std::uint32_t type, const std::vector<Symbol>& list) {
  Bytes names = zeros(1);
  Bytes table = zeros(24);
  for (const Symbol& one : list) {
    table += u32({add_string(names, one.name)}) + u8({one.info, one.other}) + u16({one.section}) +
             u64({0, 0});
  }
  return {{".strtab", names, 3}, {".symtab", table, type, 0, 1}};
}

inline ElfSections dynamic(const std::vector<std::pair<std::uint64_t, std::string>>& entries) {
  Bytes names = zeros(1);
  Bytes table;
  for (const auto& [tag, text] : entries) table += u64({tag, add_string(names, text)});
  return {{".dynstr", names, 3}, {".dynamic", table + zeros(16), 6, 3, 1}};
}

inline ElfSections operator+(ElfSections sections, const ElfSection& more) {
  sections.push_back(more);
  return sections;
}

inline ElfSections kernels(const std::vector<std::string>& names) {
  std::vector<Symbol> list = {
      {"device_function"}, {"undefined", 0, 0x12, 0x10}, {"data", 1, 0x11, 0x10}};
  for (const std::string& name : names) list.push_back({name, 1, 0x12, 0x10});
  return symbols(2, list);
}

/// Returns a cubin with these kernels, in the layout that CUDA 11.8 writes.
inline Bytes cubin(std::uint32_t arch, const std::vector<std::string>& names = {"kernel"}) {
  return elf(kernels(names), {190, 7, 118, arch});
}

inline Bytes ptx(const std::string& arch, const std::string& body = ".entry kernel() {}") {
  return "// made by nvcc\n.version 7.8\n.target sm_" + arch + "\n" + body;
}

enum Kind : std::uint8_t { kPtx = 1, kCubin = 2, kLto = 8 };
enum Flag : std::uint32_t {
  kLz4 = 0x2000,
  kZstd = 0x8000,
  kHidden = 0x10000,
  kA = 0x100000,
  kF = 0x200000
};

/// Wraps `data` as zstd or LZ4. Both formats can store literal bytes, so no compressor is needed.
inline Bytes packed(const Bytes& data, std::uint64_t flags) {
  if ((flags & kZstd) != 0) {
    return u32({0xFD2FB528}) + u8({0xA0}) + u32({data.size()}) +
           little_endian(3, {data.size() << 3U | 1U}) + data;
  }
  const std::size_t more = data.size() - 15;
  return u8({0xF0}) + Bytes(more / 255, '\xFF') + u8({more % 255}) + data;
}

inline Bytes entry(Kind kind, std::uint64_t arch, const Bytes& data, std::uint64_t flags = 0) {
  const bool compressed = (flags & (kLz4 | kZstd)) != 0;
  const Bytes payload = compressed ? packed(data, flags) : data;
  return u16({kind, 0x101}) + u32({64}) + u64({aligned(payload, 8).size()}) +
         u32({compressed ? payload.size() : 0, 0}) + u16({8, 7}) + u32({arch, 0, 0}) +
         u64({flags, 0, compressed ? data.size() : 0}) + aligned(payload, 8);
}

inline Bytes fatbin(const Bytes& entries) {
  return u32({0xBA55ED50}) + u16({1, 16}) + u64({entries.size()}) + entries;
}
inline Bytes fatbin_for(std::uint32_t arch) { return fatbin(entry(kCubin, arch, cubin(arch))); }

struct PeSection {
  std::string name;
  Bytes data;
  std::uint32_t flags = 0x40;  // initialised data
};

/// Returns a COFF object or, with an optional header, the body of a DLL. Section n, counted from 1,
/// is loaded at n * 0x1000.
inline Bytes coff(const std::vector<PeSection>& sections, const Bytes& optional = "",
                  std::uint64_t start = 0) {
  start += 20 + optional.size() + 40 * sections.size();
  Bytes table;
  Bytes data;
  std::uint64_t address = 0;
  for (const PeSection& one : sections) {
    const Bytes stored = optional.empty() ? one.data : aligned(one.data, 512);
    table += aligned(one.name, 8).substr(0, 8) +
             u32({optional.empty() ? 0 : one.data.size(), address += 0x1000, stored.size(),
                  stored.empty() ? 0 : start + data.size(), 0, 0, 0, one.flags});
    data += stored;
  }
  return u16({0x8664, sections.size()}) + zeros(12) + u16({optional.size(), 0}) + optional + table +
         data;
}

/// Returns a DLL. `directories` holds the address and size of the exports, and then of the imports.
inline Bytes dll(const std::vector<PeSection>& sections, const Bytes& directories = "",
                 bool wide = true) {
  const Bytes optional = (wide ? u16({0x20B}) + zeros(106) : u16({0x10B}) + zeros(90)) +
                         u32({directories.size() / 8}) + directories;
  return "MZ" + zeros(58) + u32({64}) + "PE" + zeros(2) + coff(sections, optional, 68);
}

struct Member {
  std::string name;
  Bytes data;
};

inline Bytes static_archive(const std::vector<Member>& members) {
  const auto column = [](std::string text, std::size_t width) {
    return text.append(width - text.size(), ' ');
  };
  Bytes bytes = "!<arch>\n";
  for (const auto& [name, data] : members) {
    bytes += column(name + "/", 16) + column("0", 12) + column("0", 6) + column("0", 6) +
             column("100644", 8) + column(std::to_string(data.size()), 10) + "`\n" +
             aligned(data, 2);
  }
  return bytes;
}

inline Bytes zip(const std::vector<Member>& members) {
  Bytes bytes;
  Bytes directory;
  for (const auto& [name, data] : members) {
    std::uint32_t crc = ~0U;
    for (const char byte : data) {
      crc ^= static_cast<unsigned char>(byte);
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1U ^ (crc & 1U) * 0xEDB88320U;
    }
    const Bytes common =
        u16({10, 0, 0, 0, 33}) + u32({~crc, data.size(), data.size()}) + u16({name.size(), 0});
    directory.append("PK\1\2" + u16({10})).append(common + zeros(10) + u32({bytes.size()})) += name;
    bytes.append("PK\3\4").append(common).append(name) += data;
  }
  return bytes + directory + "PK\5\6" + u16({0, 0, members.size(), members.size()}) +
         u32({directory.size(), bytes.size()}) + u16({0});
}

/// A Case stores one input file, and the description or the error message that it must give.
struct Case {
  Bytes bytes;
  std::string expected;
};

inline void expect_each(std::string (*describe)(Source&), const std::vector<Case>& cases) {
  for (const Case& one : cases) {
    MemorySource file(one.bytes);
    std::string found;
    try {
      found = describe(file);
    } catch (const std::runtime_error& error) {
      found = error.what();
    }
    EXPECT_EQ(found, one.expected) << "in row " << &one - cases.data();
  }
}

/// Returns "role:contents" for each section that has a role.
inline std::string roles(Source& file, const Sections& sections) {
  constexpr std::string_view kRoles[] = {"", "data:", "fatbins:", "relocatable:", "manifest:"};
  Strings words;
  for (const Section& one : sections) {
    if (one.role == SectionRole::kOther) continue;
    words.push_back(concat({name_in(kRoles, one.role), file.peek(one.offset, one.size)}));
  }
  return join(words, " ");
}

inline std::string past_the_end(const std::string& what) {
  return "is truncated or corrupt: " + what + " lies past the end of the file";
}

}  // namespace torch_arch_guard::make
