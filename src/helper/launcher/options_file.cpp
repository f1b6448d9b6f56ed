#include "helper/launcher/options_file.hpp"

#include <algorithm>
#include <string>

#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {

void expand_options_file(Command& command) {
  const auto flag = std::find(command.flags.begin(), command.flags.end(), "--options-file");
  if (command.flags.end() - flag < 2) return;
  const std::string text = read_file(flag[1]);
  if (text.empty() || text.find_first_of("\\'$") != std::string::npos) return;
  Strings arguments(1);
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || static_cast<unsigned char>(c) > ' ') {
      arguments.back() += c;
    } else if (!arguments.back().empty()) {
      arguments.emplace_back();
    }
  }
  if (arguments.back().empty()) arguments.pop_back();
  command.flags.insert(command.flags.erase(flag, flag + 2), arguments.begin(), arguments.end());
}

}  // namespace torch_arch_guard::compile
