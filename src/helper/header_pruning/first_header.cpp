#include "helper/header_pruning/first_header.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <vector>

#include "common/util/strings.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "helper/header_pruning/umbrellas.hpp"

namespace torch_arch_guard::pruning {
namespace {

// Returns whether the macro `name` looks like the include guard of the file `path`. The name must
// decide, because `#ifndef NDEBUG` followed by `#define NDEBUG` has the shape of a guard too.
bool is_include_guard(std::string_view name, std::string_view path) {
  const std::string lower = lowercase(trim(name, "_"));
  return ends_with(lower, "_h") || ends_with(lower, "_hpp") || ends_with(lower, "_cuh") ||
         contains(lowercase(path), concat({"/", lower, "."}));
}

// Start stores the includes and include guards that a source has up to its first umbrella header.
struct Start {
  std::string text;
  std::vector<FileId> headers;
  StringViews guards;
};

// Adds to `start` the standard headers and the include guard that file `id` begins with, and
// returns the next `#include`. Returns null if anything other than an `#include` comes next.
const Include* read_start(const TranslationUnit& unit, const std::vector<FileRole>& roles,
                          FileId id, std::string_view text, Start& start) {
  const File& file = unit.files[id];
  Tokenizer tokens(text);
  for (std::string_view token = tokens.next(); is_directive(token); token = tokens.next()) {
    const std::vector<std::string_view> words = split(token, "# \t\r<>\"");
    if (words.size() < 2) break;
    if (words[0] == "include") {
      const auto found = std::find_if(file.includes.begin(), file.includes.end(),
                                      [&](const Include& one) { return one.spelling == words[1]; });
      if (found == file.includes.end()) break;
      if (!roles[found->file].is_public) return &*found;
      append(start.text, {"#include <", words[1], ">\n"});
      start.headers.push_back(found->file);
    } else if (words[0] == "ifndef" || words[0] == "define") {
      if (!is_include_guard(words[1], file.path)) break;
      start.guards.push_back(words[1]);
    } else if (words[0] != "pragma" || words[1] != "once") {
      break;
    }
  }
  return nullptr;
}

std::optional<FirstHeader> make_first_header(const TranslationUnit& unit,
                                             const Selection& selection, const Start& start,
                                             const ReadFile& read) {
  std::set<FileId> below(start.headers.begin(), start.headers.end());
  for (const FileId top : start.headers) {
    const std::vector<bool> included = included_by(unit, top);
    for (FileId id = 0; id < included.size(); ++id) {
      if (included[id] && selection.kept[id]) below.insert(id);
    }
  }
  std::string digests;
  for (const FileId id : below) {
    const File& file = unit.files[id];
    // A macro such as HAVE_UNISTD_H is named like an include guard but configures later headers. So
    // nothing is precompiled if one of the headers mentions a supposed guard.
    const auto is_mentioned = [&](std::string_view name) {
      return contains(read(file.path), name);
    };
    if (std::any_of(start.guards.begin(), start.guards.end(), is_mentioned)) return std::nullopt;
    if (!selection.kept[id]) continue;
    digests += file.path;
    for (const std::string_view text : file.text) digests += digest(text);
  }
  return FirstHeader{start.text, digest(digests)};
}

}  // namespace

std::optional<FirstHeader> first_header(const TranslationUnit& unit, const Selection& selection,
                                        const ReadFile& read) {
  const std::vector<FileRole> roles = find_umbrellas(unit).roles;
  Start start;
  for (FileId id = kMainFile;;) {
    const Include* next = read_start(unit, roles, id, read(unit.files[id].path), start);
    if (next == nullptr || next->file <= id) return std::nullopt;
    id = next->file;
    if (selection.headers.count(std::string(next->spelling)) > 0) {
      append(start.text, {"#include <", next->spelling, ">\n"});
      start.headers.push_back(id);
      return make_first_header(unit, selection, start, read);
    }
  }
}

}  // namespace torch_arch_guard::pruning
