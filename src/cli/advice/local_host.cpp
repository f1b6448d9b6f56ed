#include "cli/advice/local_host.hpp"

namespace torch_arch_guard {

std::optional<PythonEnvironment> python_in_question(
    const Asker& asker, const PythonWishes& wishes,
    const std::function<std::optional<PythonEnvironment>()>& own_python, Demands& demands) {
  std::optional<PythonEnvironment> own;
  if (!asker.is_mac && wishes.platform == asker.platform) {
    own = own_python();
  } else if (wishes.names_program) {
    fail({"--python names a program on this machine, but ",
          asker.is_mac ? "a Mac has no NVIDIA GPU" : "--os asks about another",
          ".\nFix: give --python-version in its place."});
  }
  if (!wishes.version) return own;
  if (own && !own->cpu.empty()) demands.usual_cpu = own->cpu;
  PythonEnvironment other;
  other.version = *wishes.version;
  other.executable =
      wishes.platform == Platform::kWindows ? "python" : "python" + to_string(other.version);
  return other;
}

}  // namespace torch_arch_guard
