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

// Converts the suffix of `-std=c++NN` to a number that sorts by age: 0 for C++98, and 99 for a
// draft newer than C++20, such as "2b".
int year_of(std::string_view standard) {
  for (const auto& [draft, year] : {std::pair("0x", 11), {"1y", 14}, {"1z", 17}, {"2a", 20}}) {
    if (standard == draft) return year;
  }
  const int year = take_number(standard).value_or(0);
  return year == 98 ? 0 : standard.empty() ? year : 99;
}

// Returns whether `path` is one of torch's headers. It compares real paths, because the include
// path may lead to torch through a symlink, and conda makes torch's header directories symlinks.
bool is_torch_header(const std::string& path, const std::string& torch) {
  for (std::size_t at = path.size();
       at > 0 && (at = path.rfind('/', at - 1)) != std::string::npos;) {
    if (!pruning::is_torch_include(path.substr(at))) continue;
    const std::string top = path.substr(at, path.find('/', at + 1) - at);
    if (real_path(path.substr(0, at) + top) == real_path(concat({torch, "/include", top})))
      return true;
  }
  return false;
}

}  // namespace

std::string raise_standard(Strings& argv, int standard) {
  std::string first;
  for (std::size_t i = 1; i < argv.size(); ++i) {
    std::string& argument = argv[i];
    const bool is_value = is_one_of(argv[i - 1], {"-std", "--std"});
    const bool is_option = contains(argument, "-std=");
    const std::size_t at = argument.find("++", is_value ? 0 : argument.find("-std="));
    if ((!is_value && !is_option) || starts_with(argument, "-D") || at == std::string::npos)
      continue;
    const std::string old = argument.substr(at + 2, 2);
    if (year_of(old) >= standard) continue;
    argument.replace(at + 2, 2, decimal(standard));
    if (first.empty()) first = "C++" + old;
  }
  return first;
}

Preview preview_source(Command command, const std::string& torch) {
  // torch's umbrella headers start with an #error if the standard is too low, so stopping at the
  // first error saves preprocessing the rest of them.
  if (command.is_nvcc()) command.flags.emplace_back("-Xcompiler");
  command.flags.emplace_back("-Wfatal-errors");
  const os::Finished finished = run_compiler(preprocess_command(command), false);
  const std::vector<pruning::File> files = pruning::read_unit(finished.output).files;
  return {finished.exit_code == 0,
          std::any_of(files.begin(), files.end(), [&](const pruning::File& file) {
            return is_torch_header(file.path, torch);
          })};
}

bool mentions_torch_header(std::string_view output, const std::string& torch) {
  return contains(output, torch + "/include/") || contains(output, real_path(torch) + "/include/");
}

}  // namespace torch_arch_guard::compile
