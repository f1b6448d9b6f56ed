#include "helper/header_pruning/comparison.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "helper/header_pruning/tokens.hpp"
#include "helper/header_pruning/umbrellas.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::pruning {
namespace {

// CodeReader splits a file's preprocessed code and pragmas into words and single characters. Unlike
// Tokenizer, it also splits and returns the contents of literals.
class CodeReader {
 public:
  explicit CodeReader(const File& file) : parts_(file.text) {}

  // Returns the next token, or an empty string at the end of the file.
  std::string_view next() {
    for (;;) {
      if (rest_.empty()) {
        if (part_ == parts_.size()) return {};
        rest_ = parts_[part_++];
        starts_line_ = true;
      } else if (starts_line_ && rest_[0] == '#' && !starts_with(rest_, "#pragma")) {
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
      } else if (rest_[0] == ' ' || rest_[0] == '\n') {
        starts_line_ = rest_[0] == '\n';
        is_in_string_ = is_in_string_ && !starts_line_;
        rest_.remove_prefix(1);
      } else {
        return take_token();
      }
    }
  }

  bool is_in_string() const { return is_in_string_; }

 private:
  std::string_view take_token() {
    std::size_t size = 1;
    while (is_identifier(rest_) && is_identifier(rest_.substr(size))) ++size;
    const std::string_view token = rest_.substr(0, size);
    rest_.remove_prefix(size);
    starts_line_ = false;
    if (token == "\"" && !is_escaped_) is_in_string_ = !is_in_string_;
    is_escaped_ = token == "\\" && !is_escaped_;
    return token;
  }

  const StringViews& parts_;
  std::size_t part_ = 0;
  std::string_view rest_;
  bool starts_line_ = true;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

// Renaming matches identifiers that differ only in a trailing number. Names that are made unique
// with __COUNTER__ get lower numbers once headers are pruned, which is harmless as long as the old
// and new names correspond one to one.
class Renaming {
 public:
  bool matches(std::string_view in_full, std::string_view in_pruned) {
    if (in_full.empty() || is_digit(in_full.front()) || !is_digit(in_full.back())) {
      return in_full == in_pruned;
    }
    return stem(in_full) == stem(in_pruned) &&
           full_to_pruned_.try_emplace(in_full, in_pruned).first->second == in_pruned &&
           pruned_to_full_.try_emplace(in_pruned, in_full).first->second == in_full;
  }

 private:
  static std::string_view stem(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
  }

  std::unordered_map<std::string_view, std::string_view> full_to_pruned_;
  std::unordered_map<std::string_view, std::string_view> pruned_to_full_;
};

// Returns whether one file has the same code with full and with pruned headers. A header without an
// include guard, such as <assert.h>, may now be read fewer times, so its extra code in `full_file`
// is skipped.
bool has_same_code(const File& full_file, const File& pruned_file, Renaming& renaming) {
  const bool may_skip = pruned_file.times_read < full_file.times_read;
  CodeReader in_full(full_file);
  CodeReader in_pruned(pruned_file);
  for (std::string_view token = in_pruned.next(); !token.empty(); token = in_pruned.next()) {
    std::string_view other = in_full.next();
    while (may_skip && !other.empty() && other != token) other = in_full.next();
    if (in_full.is_in_string() ? other != token : !renaming.matches(other, token)) return false;
  }
  return may_skip || in_full.next().empty();
}

}  // namespace

bool has_same_code(const TranslationUnit& full, const Selection& selection,
                   const TranslationUnit& pruned) {
  const std::vector<FileRole> roles = find_umbrellas(full).roles;
  std::unordered_map<std::string_view, FileId> pruned_ids;
  for (FileId id = 0; id < pruned.files.size(); ++id) pruned_ids.emplace(pruned.files[id].path, id);
  Renaming renaming;
  FileId latest = kMainFile;
  for (FileId id = 0; id < full.files.size(); ++id) {
    if (roles[id].is_umbrella) continue;
    const auto found = pruned_ids.find(full.files[id].path);
    if (found == pruned_ids.end()) {
      if (selection.kept[id]) return false;
      continue;
    }
    if (!has_same_code(full.files[id], pruned.files[found->second], renaming)) return false;
    if (roles[id].is_torch) continue;
    if (found->second < latest) return false;
    latest = found->second;
  }
  return true;
}

}  // namespace torch_arch_guard::pruning
