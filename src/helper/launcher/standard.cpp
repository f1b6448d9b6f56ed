#include "helper/launcher/standard.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"
#include "helper/header_pruning/umbrellas.hpp"
#include "helper/header_pruning/unit.hpp"

namespace torch_arch_guard::compile {
namespace {

int year_of(std::string_view standard) {
  for (const auto& [draft, year] : {std::pair("0x", 11), {"1y", 14}, {"1z", 17}, {"2a", 20}}) {
    if (standard == draft) return year;
  }
  const int year = take_number(standard).value_or(0);
  return year == 98 ? 0 : standard.empty() ? year : 99;  // what is left is a draft such as 2b
}

// The include path may reach torch by way of a link, and conda links torch's directory to another.
bool is_torchs_header(const std::string& path, const std::string& torch) {
  for (std::size_t at = path.size();
       at > 0 && (at = path.rfind('/', at - 1)) != std::string::npos;) {
    if (!lean::is_torchs_own(path.substr(at))) continue;
    const std::string top = path.substr(at, path.find('/', at + 1) - at);
    if (real_path(path.substr(0, at) + top) == real_path(concat({torch, "/include", top})))
      return true;
  }
  return false;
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

Preview preview(Command command, const std::string& torch) {
  // torch's umbrella headers start with an #error for a standard that is too low.
  if (command.is_nvcc()) command.flags.emplace_back("-Xcompiler");
  command.flags.emplace_back("-Wfatal-errors");
  const os::Finished finished = run_compiler(preprocessing(command), false);
  const std::vector<lean::File> files = lean::read_unit(finished.output).files;
  return {finished.exit_code == 0,
          std::any_of(files.begin(), files.end(),
                      [&](const lean::File& file) { return is_torchs_header(file.path, torch); })};
}

bool mentions_torchs_header(std::string_view output, const std::string& torch) {
  return contains(output, torch + "/include/") || contains(output, real_path(torch) + "/include/");
}

}  // namespace torch_arch_guard::compile
