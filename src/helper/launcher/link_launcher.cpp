#include "helper/launcher/link_launcher.hpp"

#ifdef __linux__

#include <algorithm>
#include <cstdio>

#include "common/run_session/session.hpp"
#include "common/toolchain/first_error.hpp"
#include "common/util/linux_system.hpp"
#include "helper/launcher/statistics.hpp"
#include "helper/verify/after_linking.hpp"

namespace torch_arch_guard {

void report_statistics(const std::string& directory, const std::string& name) {
  const std::string summary = compile::take_summary(directory);
  if (summary.empty()) return;
  std::printf("TorchArchGuard: %s: %s\n", name.c_str(), summary.c_str());
  session::add({session::Kind::kAdapted, directory, summary});
}

int launch_linker(const std::string& directory, const std::string& name, const Strings& command) {
  const os::Finished finished = compile::run_compiler(command);
  std::fwrite(finished.output.data(), 1, finished.output.size(), stderr);
  if (finished.exit_code != 0) {
    session::add({session::Kind::kError, directory, first_error(finished.output)});
    return finished.exit_code;
  }
  // The build tool also uses this launcher for the device link. That step produces an object file,
  // which is not verified.
  const auto option = std::find(command.begin(), command.end() - 1, "-o");
  if (*option != "-o" || ends_with(option[1], ".o")) return 0;
  report_statistics(directory, name);
  verify_or_delete(option[1], directory);
  return 0;
}

}  // namespace torch_arch_guard

#endif
