#include "common/arch_plan/spec.hpp"

#include <string>
#include <utility>

namespace torch_arch_guard {
namespace {

constexpr std::pair<std::string_view, std::string_view> kArchNames[] = {
#include "common/tables/arch_names.inc"
};
constexpr std::pair<std::string_view, Keyword> kKeywords[] = {
    {"native", Keyword::kNative},      {"auto", Keyword::kNative},   {"all", Keyword::kAll},
    {"all-major", Keyword::kAllMajor}, {"common", Keyword::kCommon}, {"torch", Keyword::kTorch},
    {"keep", Keyword::kKeep},
};

// Adds a numeric entry, such as 8.6, sm_86 or 86-real, to `spec`. Returns false if it is malformed.
bool add_numbered(Spec& spec, std::string_view word, bool ptx) {
  bool sass = true;
  if (take_prefix(word, "compute_") || take_suffix(word, "-virtual")) {
    sass = false;
    ptx = true;
  } else if (!take_prefix(word, "sm_") && !take_prefix(word, "sm") && !take_suffix(word, "-real")) {
    // A number without a dot is CMake's syntax, in which "86" means both SASS and PTX. A number
    // with a dot is torch's syntax, in which "8.6" means only SASS.
    ptx = ptx || !contains(word, ".");
  }
  std::optional<Arch> via;
  if (take_suffix(word, ")")) {
    via = parse_arch(after(word, "("));
    if (!via || !sass) return false;
    word = word.substr(0, word.find('('));
  }
  const std::optional<Arch> arch = parse_arch(word);
  if (!arch || (via && (*arch < *via || via->suffix != Suffix::kNone))) return false;
  if (sass) insert(spec.images, {ImageKind::kSass, *arch});
  if (ptx) insert(spec.images, {ImageKind::kPtx, via.value_or(*arch)});
  if (via) spec.compiled_via[*arch] = *via;
  return true;
}

bool add_word(Spec& spec, std::string_view word) {
  const bool ptx = take_suffix(word, "+ptx");
  for (const auto& [name, keyword] : kKeywords) {
    if (word != name) continue;
    spec.keywords.push_back(keyword);
    spec.ptx_for_newest = spec.ptx_for_newest || ptx;
    return true;
  }
  for (const auto& [name, expansion] : kArchNames) {
    if (word != lowercase(name)) continue;
    const Spec named = parse_spec(expansion, name);
    for (const Image& image : named.images) insert(spec.images, image);
    spec.compiled_via.insert(named.compiled_via.begin(), named.compiled_via.end());
    if (ptx) insert(spec.images, {ImageKind::kPtx, named.images.back().arch});
    return true;
  }
  return add_numbered(spec, word, ptx);
}

std::string spelling_hint(std::string_view word) {
  Strings known;
  for (const auto& entry : kArchNames) known.emplace_back(entry.first);
  for (const auto& entry : kKeywords) known.emplace_back(entry.first);
  for (const std::string& name : known) {
    if (word.size() > 3 && edit_distance(word, lowercase(name)) <= 2) {
      return concat({" Did you mean ", name, "?"});
    }
  }
  return "";
}

}  // namespace

Spec parse_spec(std::string_view text, std::string_view origin) {
  const std::string plain = plain_typography(text);
  Strings words;
  for (const std::string_view word : split(plain, kArchSeparators)) {
    // "8.6 +PTX" and "8.6 + PTX" are each one entry, so their pieces are joined.
    if (!words.empty() && (word[0] == '+' || words.back().back() == '+')) {
      words.back() += word;
    } else {
      words.emplace_back(word);
    }
  }
  constexpr std::string_view kFix =
      "\nFix: write archs like 8.6, 8.6+PTX, 9.0a, 86-real, sm_86, Ampere or native, separated by "
      "spaces or semicolons.";
  if (words.empty()) fail({origin, " names no arch.", kFix});
  Spec spec;
  for (const std::string& word : words) {
    if (add_word(spec, lowercase(word))) continue;
    fail({origin, " is ", quote(text), ", but ", quote(word), " is not an arch.",
          spelling_hint(lowercase(word)), kFix});
  }
  if (spec.has(Keyword::kKeep) && (words.size() > 1 || spec.ptx_for_newest)) {
    fail({origin, " is ", quote(text), ", but keep leaves a project's flags as they are.\n",
          "Fix: give keep alone, or only archs."});
  }
  return spec;
}

}  // namespace torch_arch_guard
