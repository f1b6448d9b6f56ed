#include "helper/header_pruning/device_includes.hpp"

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>
#include <vector>

#include "common/util/strings.hpp"
#include "helper/header_pruning/tokens.hpp"
#include "helper/header_pruning/umbrellas.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::pruning {
namespace {

using Names = std::set<std::string_view>;

// Scans the directives of `text`. Adds each macro whose definition depends on `__CUDA_ARCH__` to
// `macros`, and each header whose inclusion depends on it to `headers`.
void read_directives(std::string_view text, Names& macros, Names& headers) {
  std::vector<bool> depends = {false};  // for each open #if, whether it depends on the arch
  Tokenizer tokens(text);
  for (std::string_view line = tokens.next(); !line.empty(); line = tokens.next()) {
    if (!is_directive(line)) continue;
    Tokenizer words(line.substr(1));
    const std::string_view directive = words.next();
    const std::string_view name = words.next();
    bool mentions = false;
    for (std::string_view word = name; !word.empty(); word = words.next()) {
      mentions = mentions || starts_with(word, "__CUDA_ARCH") || macros.count(word) > 0;
    }
    if (starts_with(directive, "if")) depends.push_back(depends.back());
    if (directive == "endif" && depends.size() > 1) depends.pop_back();
    if (!mentions && !depends.back()) continue;
    if (starts_with(directive, "if") || starts_with(directive, "elif")) depends.back() = true;
    if (is_one_of(directive, {"define", "undef"})) macros.insert(name);
    if (starts_with(directive, "include")) headers.insert(included_name(line));
  }
}

}  // namespace

bool has_unseen_device_header(const TranslationUnit& unit, const ReadFile& read) {
  if (unit.macros.count("__CUDACC__") == 0) return false;
  const Umbrellas umbrellas = find_umbrellas(unit);
  Names macros;
  Names headers;
  // The scan repeats until it finds no new macro, because a file may test a macro that a later file
  // in the list defines.
  for (std::size_t known = 0, pass = 0; pass == 0 || known < macros.size(); ++pass) {
    known = macros.size();
    for (FileId id = 0; id < unit.files.size(); ++id) {
      if (umbrellas.roles[id].is_self_contained) continue;
      read_directives(read(unit.files[id].path), macros, headers);
    }
  }
  for (const File& file : unit.files) {
    for (const Include& include : file.includes) headers.erase(include.spelling);
  }
  return std::any_of(headers.begin(), headers.end(), [&](std::string_view name) {
    return !is_torch_include(name) && read(concat({umbrellas.toolkit, name})).empty() &&
           read(concat({umbrellas.toolkit, "cccl/", name})).empty();
  });
}

}  // namespace torch_arch_guard::pruning
