#include "configure/link_launcher.hpp"

#ifdef __linux__

#include <algorithm>
#include <cstdio>

#include "compile/system.hpp"
#include "compile/tally.hpp"
#include "configure/after_linking.hpp"
#include "host/first_error.hpp"
#include "host/session.hpp"

namespace torch_arch_guard {

void report_tally(const std::string& folder, const std::string& name) {
  const std::string summary = compile::take_summary(folder);
  if (summary.empty()) return;
  std::printf("TorchArchGuard: %s: %s\n", name.c_str(), summary.c_str());
  session::add({session::Kind::kAdapted, folder, summary});
}

// The build tool puts it before the device link as well, whose output is an object.
int launch_linker(const std::string& folder, const std::string& name, const Strings& command) {
  const os::Finished finished = compile::run_compiler(command);
  std::fwrite(finished.output.data(), 1, finished.output.size(), stderr);
  if (finished.exit_code != 0) {
    session::add({session::Kind::kError, folder, first_error(finished.output)});
    return finished.exit_code;
  }
  const auto option = std::find(command.begin(), command.end() - 1, "-o");
  if (*option != "-o" || ends_with(option[1], ".o")) return 0;
  report_tally(folder, name);
  verify_or_delete(option[1], folder);
  return 0;
}

}  // namespace torch_arch_guard

#endif
