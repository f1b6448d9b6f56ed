// This header detects the format of a file from its first bytes and its name.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

/// Format lists the kinds of file that can be detected. The order matters: the formats of single
/// binaries come before kArchive.
enum class Format : std::uint8_t {
  kOther,
  kElf,
  kPe,
  kFatbin,
  kCubin,
  kPtx,
  kArchive,  ///< a static library, or a Debian package
  kZip,
  kTar,                 ///< a plain or compressed tar archive, or a single compressed file
  kUnsupportedBinary,   ///< a binary for a system without CUDA, or a compiler's intermediate code
  kUnsupportedArchive,  ///< an archive of a kind that is not read
};

/// Returns the format of a file that the user named, judging by its first bytes. Throws Error if
/// the format is not supported.
Format format_of_named(Source& file);

/// Returns the format of a file that was found in a directory or an archive, or kOther if the file
/// is of no interest. Throws Error only if the file is named like a binary, but its bytes are
/// neither text nor a known format.
Format format_of_discovered(Source& file, std::string_view name);

/// Returns why a file of the format kUnsupportedBinary or kUnsupportedArchive is not read. The text
/// is worded to follow the file's path.
std::string why_unread(Source& file);

/// Returns whether the name has an extension, such as .py or .h, which shows that the file has no
/// GPU code and need not be opened.
bool has_text_extension(std::string_view name);
/// Returns whether an archive of this name is a package, a package's payload or a container image
/// layer, as opposed to a data file.
bool is_package_archive(std::string_view name);
/// Returns whether a name is a SHA-256 hash, with or without an extension such as ".tar.gz".
/// Container image layers are named this way.
bool is_named_by_hash(std::string_view name);
/// Returns `name` without a compression extension, so "ops.so.gz" becomes "ops.so".
std::string_view without_compression(std::string_view name);

}  // namespace torch_arch_guard
