#include "configure/installer.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ios>
#include <system_error>

#include "host/ancestors.hpp"
#include "host/folders.hpp"
#include "host/strings.hpp"

namespace torch_arch_guard {
namespace {

// As `pip`, `python .../pip3.11`, `python -m pip` or `uv`.
bool is_installer(const Ancestor& process) {
  const Strings& words = process.command;
  const bool is_python = starts_with(name_of(words[0]), "python");
  const auto program =
      std::find_if(words.begin() + (is_python ? 1 : 0), words.end(),
                   [](const std::string& word) { return !starts_with(word, "-"); });
  return program != words.end() && is_one_of(trim(name_of(*program), "0123456789."), {"pip", "uv"});
}

}  // namespace

void tell_installers_user(const std::string& line) {
  const std::vector<Ancestor> above = ancestors();
  const auto installer = std::find_if(above.begin(), above.end(), is_installer);
  if (installer == above.end()) return;
  // In a file, the installer's next words would overwrite these.
  const std::string stream = installer->folder + "/fd/2";
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(stream, ignored);
  // Opened for writing alone, a pipe that has lost its reader would block.
  std::fstream(is_file ? "/dev/tty" : stream, std::ios::in | std::ios::out) << "\n" + line + "\n";
}

}  // namespace torch_arch_guard
