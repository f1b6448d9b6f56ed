// This file gives the offsets and constants of the PE and COFF formats that the readers use. Each
// trailing comment is the name in <winnt.h>.
#pragma once

#include <cstdint>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard::pe {

constexpr std::uint64_t kDosHeaderBytes = 64;  // IMAGE_DOS_HEADER
constexpr Field kSignatureOffset = {60, 4};    // e_lfanew
constexpr Field kSignature = {0, 4};
constexpr std::uint64_t kPeSignature = 0x4550;  // IMAGE_NT_SIGNATURE

constexpr std::uint64_t kHeaderBytes = 20;      // IMAGE_FILE_HEADER
constexpr Field kMachine = {0, 2};              // Machine
constexpr Field kSectionCount = {2, 2};         // NumberOfSections
constexpr Field kOptionalHeaderSize = {16, 2};  // SizeOfOptionalHeader
constexpr std::uint64_t kAmd64 = 0x8664;        // IMAGE_FILE_MACHINE_AMD64
constexpr std::uint64_t kArm64 = 0xAA64;        // IMAGE_FILE_MACHINE_ARM64

constexpr std::uint64_t kBigHeaderBytes = 56;  // ANON_OBJECT_HEADER_BIGOBJ
constexpr std::size_t kBigClassAt = 12;        // ClassID
constexpr std::string_view kBigClass =
    "\xC7\xA1\xBA\xD1\xEE\xBA\xA9\x4B\xAF\x20\xFA\xF6\x6A\xA4\xDC\xB8";
constexpr Field kBigSectionCount = {44, 4};  // NumberOfSections

constexpr Field kOptionalMagic = {0, 2};      // IMAGE_OPTIONAL_HEADER's Magic
constexpr Field kDirectoryCount32 = {92, 4};  // NumberOfRvaAndSizes; the directories follow it
constexpr Field kDirectoryCount64 = {108, 4};
constexpr std::uint64_t kMagicOf64Bits = 0x20B;  // IMAGE_NT_OPTIONAL_HDR64_MAGIC

constexpr std::uint64_t kDirectoryBytes = 8;  // IMAGE_DATA_DIRECTORY
constexpr Field kAddress = {0, 4};            // VirtualAddress, and a row of AddressOfNames

constexpr std::uint64_t kSectionBytes = 40;       // IMAGE_SECTION_HEADER
constexpr std::uint64_t kSectionNameBytes = 8;    // Name, which comes first
constexpr Field kSectionUnpaddedSize = {8, 4};    // VirtualSize
constexpr Field kSectionAddress = {12, 4};        // VirtualAddress
constexpr Field kSectionSize = {16, 4};           // SizeOfRawData
constexpr Field kSectionOffset = {20, 4};         // PointerToRawData
constexpr Field kSectionFlags = {36, 4};          // Characteristics
constexpr std::uint64_t kInitializedData = 0x40;  // IMAGE_SCN_CNT_INITIALIZED_DATA

constexpr std::uint64_t kImportBytes = 20;  // IMAGE_IMPORT_DESCRIPTOR
constexpr Field kImportLookups = {0, 4};    // OriginalFirstThunk
constexpr Field kImportName = {12, 4};      // Name
constexpr Field kLookup = {0, 8};           // IMAGE_THUNK_DATA64: an ordinal if its top bit is set
constexpr std::uint64_t kHintBytes = 2;     // IMAGE_IMPORT_BY_NAME's Hint, before its Name

constexpr std::uint64_t kExportsBytes = 40;  // IMAGE_EXPORT_DIRECTORY
constexpr Field kExportCount = {24, 4};      // NumberOfNames
constexpr Field kExportNames = {32, 4};      // AddressOfNames

}  // namespace torch_arch_guard::pe
