#include "helper/configure/installer.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ios>
#include <system_error>

#include "common/pyenv/packaging_tools.hpp"
#include "common/util/ancestors.hpp"

namespace torch_arch_guard {

void print_through_installer(const std::string& line) {
  const std::vector<Ancestor> above = ancestors();
  const auto installer = std::find_if(
      above.begin(), above.end(), [](const Ancestor& one) { return is_installer(one.command); });
  if (installer == above.end()) return;
  // If stderr is a regular file, the installer's next output would overwrite this line, so the line
  // goes to the terminal instead.
  const std::string stream = installer->directory + "/fd/2";
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(stream, ignored);
  // The stream is opened for reading too, because a write-only open blocks on a pipe with no
  // reader.
  std::fstream(is_file ? "/dev/tty" : stream, std::ios::in | std::ios::out) << "\n" + line + "\n";
}

}  // namespace torch_arch_guard
