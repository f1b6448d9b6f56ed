// This file defines the types for a GPU architecture (an arch) and for an image of device code, and
// parses and formats them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// Suffix is the letter after an arch's number: "a" in 9.0a (this GPU only), or "f" in 10.0f (this
/// GPU's family).
enum class Suffix : std::uint8_t { kNone, kSpecific /* a */, kFamily /* f */ };

/// Arch stores a compilation target such as 9.0a. Without a suffix, it also represents a GPU's
/// compute capability.
struct Arch {
  int number = 0;  ///< ten times the version: 86 for 8.6
  Suffix suffix = Suffix::kNone;

  /// Returns the major version: 8 for 8.6.
  int generation() const { return number / 10; }
  /// Returns this arch without its suffix.
  Arch plain() const { return {number, Suffix::kNone}; }
};

inline bool operator==(Arch a, Arch b) { return a.number == b.number && a.suffix == b.suffix; }
inline bool operator!=(Arch a, Arch b) { return !(a == b); }
inline bool operator<(Arch a, Arch b) {
  return a.number != b.number ? a.number < b.number : a.suffix < b.suffix;
}

/// Parses an arch such as "8.6", "86", "9.0a" or "100f". Returns nullopt for anything else.
std::optional<Arch> parse_arch(std::string_view text);
/// Parses a compute capability. Accepts what `parse_arch` does, and also "sm_86" and "compute_86"
/// in any letter case. A suffix is dropped.
std::optional<Arch> parse_capability(std::string_view text);
/// Formats an arch as "8.6" or "9.0a".
std::string to_string(Arch arch);

enum class ImageKind : std::uint8_t { kSass, kPtx, kIntermediate /* LTO IR and the like */ };
enum class Compression : std::uint8_t { kNone, kLz4, kZstd };

/// Image describes one piece of device code in a fatbin, such as SASS for 8.6. Two images compare
/// equal when they have the same kind and arch.
struct Image {
  ImageKind kind = ImageKind::kSass;
  Arch arch;
  Version isa = {};  ///< the ISA version of a PTX image; 0.0 if unknown
  Compression compression = Compression::kNone;
};

inline bool operator==(const Image& a, const Image& b) {
  return a.kind == b.kind && a.arch == b.arch;
}
inline bool operator<(const Image& a, const Image& b) {
  return a.arch != b.arch ? a.arch < b.arch : a.kind < b.kind;
}

/// Images lists the alternative builds of some device code, from which the driver picks one. The
/// list is sorted and has no duplicates if it was built with `insert`.
using Images = std::vector<Image>;

/// Adds `image` at its sorted position, unless an equal image is already in the list.
void insert(Images& images, const Image& image);
bool contains(const Images& images, const Image& image);
/// Returns the images of one kind.
Images only(const Images& images, ImageKind kind);
/// Formats an image as "sm_86", "compute_86" or "lto_86".
std::string to_string(const Image& image);
/// Returns the names, such as "sm_86", of the images of one kind.
Strings names(const Images& images, ImageKind kind);
/// Formats images in the syntax of TORCH_CUDA_ARCH_LIST, such as "7.5 8.6+PTX". PTX with no SASS
/// for the same arch is written as "compute_86".
std::string to_spec(const Images& images, std::string_view separator = " ");

}  // namespace torch_arch_guard
