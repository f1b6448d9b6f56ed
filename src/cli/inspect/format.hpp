#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/binary/source.hpp"

namespace torch_arch_guard {

enum class Format : std::uint8_t {
  kOther,
  kElf,
  kPe,
  kFatbin,
  kCubin,
  kPtx,
  kArchive,  ///< a static library, or a Debian package
  kZip,
  kTar,      ///< plain or compressed; or one compressed file
  kForeign,  ///< a binary for a system without CUDA, or a compiler's intermediate code
  kPacked,   ///< an archive of a kind that is not read
};

/// What a file that a person named is, by its first bytes. Throws Error unless it can be read.
Format format_of_named(Source& file);

/// The same for a file met in a directory or an archive, where most files are of no interest.
/// Throws only if the name promises a binary and the bytes are garbage.
Format format_of_met(Source& file, std::string_view name);

/// For kForeign and kPacked. It continues a sentence that starts with the file's path.
std::string why_unread(Source& file);

/// Whether a file of this name need not even be opened.
bool is_plainly_text(std::string_view name);
/// Whether an archive of this name is a package or the body of one, and not just some of its data.
bool is_package_archive(std::string_view name);
/// Whether a name is a SHA-256, as that of an image's layer is, with or without ".tar.gz".
bool is_named_by_hash(std::string_view name);
/// "ops.so" for "ops.so.gz".
std::string_view without_compression(std::string_view name);

}  // namespace torch_arch_guard
