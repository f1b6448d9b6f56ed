#include "runtime/hook/this_module.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/binary/library.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"
#include "runtime/verdict/report.hpp"
#include "torch_arch_guard/check_device.hpp"

namespace torch_arch_guard {

namespace {

// "mmcv._ext" tells a user what to rebuild, where "_ext" does not.
std::string with_packages(std::string name) {
  std::string folder = os::own_module_path();
  for (;;) {
    folder.resize(std::min(folder.size(), folder.rfind('/')));
    const std::size_t slash = folder.rfind('/');
    if (slash == std::string::npos || !os::exists(folder + "/__init__.py")) return name;
    name = concat({folder.substr(slash + 1), ".", name});
  }
}

}  // namespace

Manifest own_manifest() {
  if (torch_arch_guard_manifest[0] != '\0') {
    Manifest manifest = manifest_from_json(Json::parse(torch_arch_guard_manifest));
    manifest.name = with_packages(manifest.name);
    if (manifest.static_libraries && !may_hold_fatbins(os::own_module_path())) {
      forget_unlinked_code(manifest);
    }
    return manifest;
  }
  Manifest unguarded;
  unguarded.name = "this program";
  unguarded.torch.text = "unknown";
  return unguarded;
}

Situation::Situation(const Manifest& manifest, Machine where)
    : package(package_of(manifest)),
      torch(manifest.torch && !where.devices.empty() ? loaded_libtorch() : std::nullopt),
      machine(std::move(where)) {}

Decision own_decision(bool is_import, Json* report) {
  try {
    Manifest manifest = own_manifest();
    if (effective_policy(manifest.policy) == Policy::kOff) return {};  // without probing
    // A program without kernels of its own is the usual libtorch application.
    manifest.cpu_only = manifest.cpu_only && is_import;
    const Situation situation(manifest, probe(Probe::kImport));
    const Verdict verdict = situation.verdict();
    Decision decision = decide(verdict, is_import ? "import" : "run");
    if (decision.refuse && report != nullptr) *report = to_json(verdict);
    return decision;
  } catch (const std::exception& error) {
    return skipped_check(error.what());
  }
}

const char* check_program() {
  static thread_local std::string warning;
  const Decision decision = own_decision(false);
  if (decision.refuse) throw ArchError(decision.message);
  warning = decision.message;
  return warning.c_str();
}

}  // namespace torch_arch_guard
