#include "compile/standard.hpp"

#include <utility>

#include "host/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

int year_of(std::string_view standard) {
  for (const auto& [draft, year] : {std::pair("0x", 11), {"1y", 14}, {"1z", 17}, {"2a", 20}}) {
    if (standard == draft) return year;
  }
  const int year = take_number(standard).value_or(0);
  return year == 98 ? 0 : standard.empty() ? year : 99;  // what is left is a draft such as 2b
}

}  // namespace

std::string raise_standard(Strings& words, int standard) {
  std::string first;
  for (std::size_t i = 1; i < words.size(); ++i) {
    std::string& word = words[i];
    const bool is_value = is_one_of(words[i - 1], {"-std", "--std"});
    const bool is_option = contains(word, "-std=");
    const std::size_t at = word.find("++", is_value ? 0 : word.find("-std="));
    if ((!is_value && !is_option) || starts_with(word, "-D") || at == std::string::npos) continue;
    const std::string old = word.substr(at + 2, 2);
    if (year_of(old) >= standard) continue;
    word.replace(at + 2, 2, decimal(standard));
    if (first.empty()) first = "C++" + old;
  }
  return first;
}

}  // namespace torch_arch_guard::compile
