#include "helper/configure/without_flags.hpp"

#include <algorithm>

#include "common/util/process.hpp"

namespace torch_arch_guard {

void run_without_flags(const Strings& arguments) {
  const auto divider = std::find(arguments.begin(), arguments.end(), "--");
  if (arguments.end() - divider < 2) fail({"no command follows --"});
  Strings command(divider + 1, arguments.end());
  for (auto flag = arguments.begin(); flag != divider; ++flag) {
    const auto at = std::find(command.begin() + 1, command.end(), *flag);
    if (at != command.end()) command.erase(at);
  }
  os::exec(command);
}

}  // namespace torch_arch_guard
