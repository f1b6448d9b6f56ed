#include "cli/advice/local_host.hpp"

namespace torch_arch_guard {

std::optional<PythonEnvironment> python_to_advise_for(
    const LocalHost& local_host, const PythonOptions& options,
    const std::function<std::optional<PythonEnvironment>()>& local_python,
    Constraints& constraints) {
  std::optional<PythonEnvironment> own;
  if (!local_host.is_mac && options.platform == local_host.platform) {
    own = local_python();
  } else if (options.names_program) {
    fail({"--python names a program on this machine, but ",
          local_host.is_mac ? "a Mac has no NVIDIA GPU" : "--os asks about another",
          ".\nFix: give --python-version in its place."});
  }
  if (!options.version) return own;
  if (own && !own->cpu.empty()) constraints.default_cpu = own->cpu;
  PythonEnvironment other;
  other.version = *options.version;
  other.executable =
      options.platform == Platform::kWindows ? "python" : "python" + to_string(other.version);
  return other;
}

}  // namespace torch_arch_guard
