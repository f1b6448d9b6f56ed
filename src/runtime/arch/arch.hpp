#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"
#include "runtime/support/version.hpp"

namespace torch_arch_guard {

enum class Suffix : std::uint8_t { kNone, kSpecific /* a */, kFamily /* f */ };

/// A compilation target or, without a suffix, a GPU's compute capability.
struct Arch {
  int number = 0;  ///< 86 for 8.6
  Suffix suffix = Suffix::kNone;

  int generation() const { return number / 10; }
  Arch plain() const { return {number, Suffix::kNone}; }
};

inline bool operator==(Arch a, Arch b) { return a.number == b.number && a.suffix == b.suffix; }
inline bool operator!=(Arch a, Arch b) { return !(a == b); }
inline bool operator<(Arch a, Arch b) {
  return a.number != b.number ? a.number < b.number : a.suffix < b.suffix;
}

/// Reads "8.6", "86", "9.0a" or "100f".
std::optional<Arch> parse_arch(std::string_view text);
/// Also reads "sm_86" and "compute_86", in any letter case, and drops a suffix.
std::optional<Arch> parse_capability(std::string_view text);
std::string to_string(Arch arch);  ///< "9.0a"

enum class ImageKind : std::uint8_t { kSass, kPtx, kIntermediate /* LTO IR and the like */ };
enum class Compression : std::uint8_t { kNone, kLz4, kZstd };

/// One piece of device code. Images are equal when their kind and arch are.
struct Image {
  ImageKind kind = ImageKind::kSass;
  Arch arch;
  Version isa = {};  ///< of PTX; 0.0 if unknown
  Compression compression = Compression::kNone;
};

inline bool operator==(const Image& a, const Image& b) {
  return a.kind == b.kind && a.arch == b.arch;
}
inline bool operator<(const Image& a, const Image& b) {
  return a.arch != b.arch ? a.arch < b.arch : a.kind < b.kind;
}

/// The alternatives that the driver picks one from. Sorted and distinct when made by `insert`.
using Images = std::vector<Image>;

void insert(Images& images, const Image& image);
bool contains(const Images& images, const Image& image);
Images only(const Images& images, ImageKind kind);
std::string to_string(const Image& image);  ///< "sm_86", "compute_86" or "lto_86"
Strings names(const Images& images, ImageKind kind);
/// As TORCH_CUDA_ARCH_LIST spells it: "7.5 8.6+PTX". PTX without its SASS is "compute_86".
std::string to_spec(const Images& images, std::string_view separator = " ");

}  // namespace torch_arch_guard
