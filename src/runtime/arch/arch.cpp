#include "runtime/arch/arch.hpp"

#include <algorithm>

namespace torch_arch_guard {
namespace {

std::string_view suffix_letter(Suffix suffix) {
  return suffix == Suffix::kSpecific ? "a" : suffix == Suffix::kFamily ? "f" : "";
}

}  // namespace

std::optional<Arch> parse_arch(std::string_view text) {
  Arch arch;
  if (take_suffix(text, "a")) {
    arch.suffix = Suffix::kSpecific;
  } else if (take_suffix(text, "f")) {
    arch.suffix = Suffix::kFamily;
  }
  arch.number = take_number(text).value_or(0);
  if (arch.number < 100 && text.size() == 2 && text[0] == '.' && is_digit(text[1])) {
    arch.number = arch.number * 10 + (text[1] - '0');
  } else if (!text.empty() || arch.number < 20) {
    // A bare number below 20 is ambiguous: "12" could mean 12.0 or 1.2.
    return std::nullopt;
  }
  const int lowest = arch.suffix == Suffix::kNone ? 10 : arch.suffix == Suffix::kFamily ? 100 : 90;
  if (arch.number < lowest || arch.number > 999) return std::nullopt;
  return arch;
}

std::optional<Arch> parse_capability(std::string_view text) {
  const std::string lower = lowercase(text);
  std::string_view rest = trim(lower, " \t\r\n\"'");
  if (take_prefix(rest, "sm") || take_prefix(rest, "compute") || take_prefix(rest, "cc")) {
    rest = trim(rest, "_- ");
  }
  const std::optional<Arch> arch = parse_arch(rest);
  // A number of 200 or more without a dot is a GPU's model number, since no real capability is that
  // high: "730" is a GT 730.
  if (!arch || (arch->number >= 200 && !contains(rest, "."))) return std::nullopt;
  return arch->plain();
}

std::string to_string(Arch arch) {
  return concat(
      {decimal(arch.generation()), ".", decimal(arch.number % 10), suffix_letter(arch.suffix)});
}

void insert(Images& images, const Image& image) {
  const auto place = std::lower_bound(images.begin(), images.end(), image);
  if (place == images.end() || image < *place) images.insert(place, image);
}

bool contains(const Images& images, const Image& image) {
  return std::count(images.begin(), images.end(), image) > 0;
}

Images only(const Images& images, ImageKind kind) {
  Images kept;
  for (const Image& image : images) {
    if (image.kind == kind) insert(kept, image);
  }
  return kept;
}

std::string to_string(const Image& image) {
  const char* prefix = image.kind == ImageKind::kSass  ? "sm_"
                       : image.kind == ImageKind::kPtx ? "compute_"
                                                       : "lto_";
  return concat({prefix, decimal(image.arch.number), suffix_letter(image.arch.suffix)});
}

Strings names(const Images& images, ImageKind kind) {
  Strings result;
  for (const Image& image : only(images, kind)) result.push_back(to_string(image));
  return result;
}

std::string to_spec(const Images& images, std::string_view separator) {
  Strings entries;
  for (const Image& image : images) {
    if (image.kind == ImageKind::kSass) {
      const bool ptx = contains(images, {ImageKind::kPtx, image.arch});
      entries.push_back(concat({to_string(image.arch), ptx ? "+PTX" : ""}));
    } else if (image.kind != ImageKind::kPtx || !contains(images, {ImageKind::kSass, image.arch})) {
      entries.push_back(to_string(image));
    }
  }
  return join(entries, separator);
}

}  // namespace torch_arch_guard
