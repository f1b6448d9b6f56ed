#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/version.hpp"

/// 64-bit little-endian ELF, the only kind that current CUDA targets.
namespace torch_arch_guard {

constexpr std::string_view kElfMagic = "\177ELF";

/// DT_NEEDED and the other entries of the dynamic section that hold strings.
enum class DynamicTag : std::uint8_t { kNeeded = 1, kSoname = 14, kRpath = 15, kRunpath = 29 };

/// Whether the start of an ELF file is that of the kind read here.
bool is_elf64(std::string_view header);
/// 0 if the table was stripped.
std::uint64_t elf_section_table_offset(Source& file);
/// In table order, so that `Section::link` indexes the result. Empty if the table was stripped.
Sections elf_sections(Source& file);
/// The strings of the dynamic section's entries with one tag.
Strings elf_dynamic_strings(Source& file, const Sections& sections, DynamicTag tag);
/// The dynamic symbols that another file must define, without weak ones. Long names are cut.
Strings elf_required_symbols(Source& file, const Sections& sections);
/// The version in the name of a CUDA runtime; empty for any other library.
std::optional<Version> elf_cudart_in_name(std::string_view library);
/// The version in the name of the CUDA runtime that the file links, if it links one.
std::optional<Version> elf_cudart_version(Source& file, const Sections& sections);

}  // namespace torch_arch_guard
