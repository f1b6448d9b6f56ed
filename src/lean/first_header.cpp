#include "lean/first_header.hpp"

#include <algorithm>

#include "host/strings.hpp"
#include "lean/tokens.hpp"

namespace torch_arch_guard::lean {
namespace {

// `#ifndef NDEBUG`, `#define NDEBUG` has the shape of a guard, so the name decides.
bool names_guard(std::string_view name, std::string_view path) {
  const std::string lower = lowercase(trim(name, "_"));
  return ends_with(lower, "_h") || ends_with(lower, "_hpp") || ends_with(lower, "_cuh") ||
         contains(lowercase(path), concat({"/", lower, "."}));
}

// The first header outside the standard library; empty if anything else comes before it.
std::string_view first_include(std::string_view text, std::string_view path) {
  Tokens tokens(text);
  for (std::string_view token = tokens.next(); is_directive(token); token = tokens.next()) {
    const std::vector<std::string_view> words = split(token, "# \t\r<>\"");
    if (words.size() < 2) break;
    if (words[0] == "include") {
      if (contains(words[1], ".") || !contains(token, "<")) return words[1];
    } else if (words[0] == "ifndef" || words[0] == "define") {
      if (!names_guard(words[1], path)) break;
    } else if (words[0] != "pragma" || words[1] != "once") {
      break;
    }
  }
  return {};
}

std::string digest_below(const Unit& unit, const Selection& selection, FileId top) {
  const std::vector<bool> below = included_by(unit, top);
  std::string digests;
  for (FileId id = 0; id < below.size(); ++id) {
    if (!below[id] || !selection.kept[id]) continue;
    digests += unit.files[id].path;
    for (const std::string_view text : unit.files[id].text) digests += digest(text);
  }
  return digest(digests);
}

}  // namespace

std::optional<FirstHeader> first_header(const Unit& unit, const Selection& selection,
                                        const ReadFile& read) {
  for (FileId id = kMainFile;;) {
    const File& file = unit.files[id];
    const std::string spelling(first_include(read(file.path), file.path));
    const auto next = std::find_if(file.includes.begin(), file.includes.end(),
                                   [&](const Include& one) { return one.spelling == spelling; });
    if (spelling.empty() || next == file.includes.end() || next->file <= id) return std::nullopt;
    id = next->file;
    if (selection.headers.count(spelling) > 0) {
      return FirstHeader{spelling, digest_below(unit, selection, id)};
    }
  }
}

}  // namespace torch_arch_guard::lean
