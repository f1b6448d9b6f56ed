#include "helper/configure/without_flags.hpp"

#include <algorithm>

#include "common/util/process.hpp"

namespace torch_arch_guard {

void run_without(const Strings& words) {
  const auto divider = std::find(words.begin(), words.end(), "--");
  if (words.end() - divider < 2) fail({"no command follows --"});
  Strings command(divider + 1, words.end());
  for (auto flag = words.begin(); flag != divider; ++flag) {
    const auto at = std::find(command.begin() + 1, command.end(), *flag);
    if (at != command.end()) command.erase(at);
  }
  os::exec(command);
}

}  // namespace torch_arch_guard
