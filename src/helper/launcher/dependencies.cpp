#include "helper/launcher/dependencies.hpp"

#include <algorithm>

#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

std::string escaped(const std::string& path) {
  return replaced(replaced(replaced(path, "$", "$$"), "#", "\\#"), " ", "\\ ");
}

// Removes the next path from `text` and returns it, still with Make's escapes. Returns an empty
// string at the end of the rule.
std::string_view take_word(std::string_view& text) {
  while (take_prefix(text, " ") || take_prefix(text, "\t") || take_prefix(text, "\\\n")) {
  }
  std::size_t end = 0;
  while (end < text.size() && text[end] != ' ' && text[end] != '\n') {
    end += starts_with(text.substr(end), "\\ ") ? 2U : 1U;
  }
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

// Replaces an alias at the start of the path `word` with the real directory. The longest matching
// alias wins, because ".." is also a prefix of "../..".
std::string without_alias(std::string_view word, const DependencyCorrections& corrections) {
  std::string path(word);
  std::size_t longest = 0;
  for (const auto& [alias, directory] : corrections.aliases) {
    std::string_view rest = word;
    if (alias.size() <= longest || !take_prefix(rest, escaped(alias) + "/")) continue;
    longest = alias.size();
    path = concat({escaped(directory), "/", rest});
  }
  return path;
}

}  // namespace

std::string correct_dependency_rules(std::string_view rules,
                                     const DependencyCorrections& corrections) {
  const std::size_t colon = rules.find(": ");
  if (colon == std::string_view::npos) return std::string(rules);
  std::string result(rules.substr(0, colon + 1));
  rules.remove_prefix(colon + 1);
  Strings paths;
  for (std::string_view word = take_word(rules); !word.empty(); word = take_word(rules)) {
    const std::string path = without_alias(word, corrections);
    const auto is_below = [&](const std::string& directory) {
      return starts_with(path, escaped(directory) + "/");
    };
    if (std::none_of(corrections.hidden.begin(), corrections.hidden.end(), is_below)) {
      paths.push_back(path);
    }
  }
  for (const std::string& path : corrections.added) paths.push_back(escaped(path));
  append(result, {" ", join(paths, " \\\n "), "\n"});
  // If the compiler was given -MP, it wrote an empty rule for each header, so these are rewritten.
  for (std::size_t i = 1; contains(rules, ":") && i < paths.size(); ++i) {
    append(result, {paths[i], ":\n"});
  }
  return result;
}

}  // namespace torch_arch_guard::compile
