#include "runtime/hook/this_module.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "runtime/binary/fatbin.hpp"
#include "runtime/binary/library.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"
#include "runtime/verdict/remedy_text.hpp"
#include "runtime/verdict/report.hpp"
#include "torch_arch_guard/check_device.hpp"

namespace torch_arch_guard {

namespace {

bool is_guarded() { return torch_arch_guard_manifest[0] != '\0'; }

// "mmcv._ext" tells a user what to rebuild, where "_ext" does not.
std::string with_packages(std::string name) {
  std::string directory = os::own_module_path();
  for (;;) {
    directory.resize(std::min(directory.size(), directory.rfind('/')));
    const std::size_t slash = directory.rfind('/');
    if (slash == std::string::npos || !os::exists(directory + "/__init__.py")) return name;
    name = concat({directory.substr(slash + 1), ".", name});
  }
}

// Only the linked file knows: nvcc chooses image by image, under flags from anywhere.
void note_compression(Code& code) try {
  FileSource file(os::own_module_path());
  for (const Section& section : kNativeLibraries.sections(file)) {
    if (section.role != SectionRole::kFatbins) continue;
    for (const Fatbin& fatbin : read_fatbins(file, section)) {
      const Images found = fatbin.images();
      for (Part& part : code.parts) {
        for (std::size_t i = 0; part.images == found && i < found.size(); ++i) {
          part.images[i].compression = std::max(part.images[i].compression, found[i].compression);
        }
      }
    }
  }
} catch (const Error&) {
  return;  // it was deleted or replaced after loading
}

Package package_on(const Machine& machine, const Manifest& manifest) {
  Package package = package_of(manifest);
  if (machine.driver_cuda().value_or(kFirstZstdDriver) < kFirstZstdDriver &&
      manifest.nvcc.version() >= kFirstZstdToolkit && manifest.prebuilt == Prebuilt::kNone) {
    note_compression(package.files[0]);
  }
  return package;
}

// Its symbols were all found, but the layout of torch's classes changes with each minor too.
Decision warn_of_other_torch(const Manifest& manifest, const char* python) {
  const std::string clause =
      manifest.torch.version() ? other_torch_clause(manifest, loaded_torch_release()) : "";
  if (clause.empty() || !minds_other_torch(manifest, os::own_module_path())) return {};
  Package package = {manifest.name};
  if (python != nullptr) {
    package.rebuilder = find_rebuilder(os::own_module_path(), python, manifest.under_run);
  }
  const std::string torch = torch_to_install(manifest);
  return {
      false,
      concat({printable(manifest.name), " ", clause, ", so it may crash or compute wrongly.\nFix: ",
              torch.empty() ? rebuild_text(package, kThisPlatform)
                            : concat({"install ", torch, "."})}),
      clause};
}

Decision both(Decision first, const Decision& second) {
  if (second.message.empty()) return first;
  append(first.message, {first.message.empty() ? "" : "\n", second.message});
  first.cause += second.cause;
  return first;
}

}  // namespace

Manifest stated_manifest() {
  if (is_guarded()) return manifest_from_json(Json::parse(torch_arch_guard_manifest));
  Manifest unguarded;
  unguarded.name = "this program";
  unguarded.torch.text = "unknown";
  return unguarded;
}

Manifest own_manifest() {
  Manifest manifest = stated_manifest();
  if (is_guarded()) manifest.name = with_packages(manifest.name);
  if (manifest.static_libraries && !may_hold_fatbins(os::own_module_path())) {
    forget_unlinked_code(manifest);
  }
  return manifest;
}

Situation::Situation(const Manifest& manifest, Machine where, const char* python)
    : package(package_on(where, manifest)),
      torch(manifest.torch && !where.devices.empty() ? loaded_libtorch() : std::nullopt),
      machine(std::move(where)),
      verdict(judge(package, torch ? &*torch : nullptr, machine)) {
  if (python != nullptr && verdict.problem != Problem::kNone) {
    package.rebuilder = find_rebuilder(os::own_module_path(), python, manifest.under_run);
  }
}

Decision own_decision(const char* python, Json* report) {
  Decision decision;
  try {
    Manifest manifest = own_manifest();
    if (effective_policy(manifest.policy) == Policy::kOff) return {};  // without probing
    decision = warn_of_other_torch(manifest, python);
    // A program without kernels of its own is the usual libtorch application.
    manifest.cpu_only = manifest.cpu_only && python != nullptr;
    const Situation situation(manifest, probe(Probe::kImport), python);
    const Verdict& verdict = situation.verdict;
    const Decision on_gpus = decide(verdict, python != nullptr ? "import" : "run");
    if (on_gpus.refuse && report != nullptr) *report = to_json(verdict);
    return both(on_gpus, decision);
  } catch (const std::exception& error) {
    return both(skipped_check(error.what()), decision);
  }
}

const char* check_program() {
  static thread_local std::string warning;
  const Decision decision = own_decision(nullptr);
  if (decision.refuse) throw ArchError(decision.message);
  warning = decision.message;
  return warning.c_str();
}

}  // namespace torch_arch_guard
