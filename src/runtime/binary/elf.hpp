// This file reads the sections, dynamic entries and imported symbols of an ELF file. It handles
// only 64-bit little-endian ELF, the only kind that current CUDA targets.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

constexpr std::string_view kElfMagic = "\177ELF";

/// DynamicTag names the entries of the dynamic section whose values are strings, such as DT_NEEDED.
enum class DynamicTag : std::uint8_t { kNeeded = 1, kSoname = 14, kRpath = 15, kRunpath = 29 };

/// Returns whether a file that starts with `header` is 64-bit little-endian ELF.
bool is_elf64(std::string_view header);
/// Returns the file offset of the section table, or 0 if the table was stripped.
std::uint64_t elf_section_table_offset(Source& file);
/// Returns the sections in table order, so that `Section::link` is an index into the result.
/// Returns none if the section table was stripped.
Sections elf_sections(Source& file);
/// Returns the string of each entry in the dynamic section that has this tag.
Strings elf_dynamic_strings(Source& file, const Sections& sections, DynamicTag tag);
/// Returns the dynamic symbols that another file must define, leaving out weak references. Very
/// long names are truncated.
Strings elf_required_symbols(Source& file, const Sections& sections);
/// Returns the version in the file name of a CUDA runtime, such as libcudart.so.12, or nullopt for
/// any other library.
std::optional<Version> elf_cudart_in_name(std::string_view library);
/// Returns the version in the name of the CUDA runtime that the file links dynamically, if any.
std::optional<Version> elf_cudart_version(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
