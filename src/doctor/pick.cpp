#include "doctor/pick.hpp"

#include <algorithm>
#include <tuple>

#include "doctor/checks.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Without a manifest, nothing says which kernels are essential. So a module counts as served where
// any of its kernels runs: the union of its archs.
Manifest manifest_of(const Extension& module) {
  std::vector<const Contents*> files;
  for (const ExtensionFile& file : module.files) {
    if (file.code.manifest || !file.code.units.empty()) files.push_back(&file.code);
  }
  if (files.size() == 1 && files[0]->manifest) {
    Manifest own = files[0]->manifest.value_or(Manifest());
    if (own.static_libraries && files[0]->units.empty()) forget_unlinked_code(own);
    return own;
  }
  Manifest manifest;
  manifest.name = module.name;
  std::optional<Version> oldest;
  for (const Contents* file : files) {
    if (file->manifest) manifest.policy = std::max(manifest.policy, file->manifest->policy);
    for (const CodeUnit& unit : file->units) {
      if (!unit.has_kernels) continue;
      for (const FatbinEntry& entry : unit.fatbin.entries) insert(manifest.images, entry.image);
      if (unit.toolkit && (!oldest || unit.toolkit < oldest)) oldest = unit.toolkit;
    }
  }
  if (oldest) manifest.nvcc.text = to_string(*oldest);
  return manifest;
}

// The most serious of the doctor's findings, which says why no GPU is of use.
std::string why_not(const Environment& env) {
  const Findings findings = diagnose(env);
  for (const Finding& finding : findings) {
    const bool matters = finding.severity != Severity::kOk || finding.id == "torch-rocm" ||
                         finding.id == "torch-cpu-only";
    if (matters)
      return concat({finding.message, finding.fix.empty() ? "" : "\nFix: ", finding.fix});
  }
  return env.machine.devices.empty() ? "No GPU is visible."
                                     : "No GPU suits torch and every module.";
}

}  // namespace

ModuleDecision decide_module(const Environment& env, const Extension& module) {
  bool links_torch = false;
  bool any_guarded = false;
  bool all_guarded = true;
  for (const ExtensionFile& file : module.files) {
    links_torch = links_torch || file.links_torch;
    any_guarded = any_guarded || file.checks_itself;
    all_guarded = all_guarded && (file.checks_itself || file.code.units.empty());
  }
  const Manifest manifest = manifest_of(module);
  // An unguarded module without GPU code has no business failing for libtorch's lack of it.
  const bool cpu_module = manifest.required().empty() && !manifest.rule && !manifest.cpu_only;
  const Policy policy = cpu_module ? Policy::kOff : effective_policy(manifest);
  const bool with_torch = links_torch && env.cuda_torch() != nullptr;
  return {
      decide(judge(manifest, with_torch ? env.torch : std::nullopt, env.machine), policy, "load"),
      links_torch, any_guarded && all_guarded};
}

Pick pick_device(const Environment& env) {
  const Libtorch* torch = env.cuda_torch();
  if (torch == nullptr || env.health.cuda_init.value_or(env.machine.simulated ? 0 : 1) != 0) {
    return {std::nullopt, why_not(env)};
  }
  std::vector<Verdict> verdicts = {judge({}, env.torch, env.machine)};
  if (verdicts[0].finding == torch_arch_guard::Finding::kDriverTooOldForTorch) {
    return {std::nullopt, why_not(env)};
  }
  for (const Extension& module : env.extensions) {
    verdicts.push_back(judge(manifest_of(module), env.torch, env.machine));
    // With POLICY off, a module without kernels is one that only calls ATen.
    const Manifest& manifest = verdicts.back().manifest;
    if (manifest.cpu_only && manifest.policy != Policy::kOff) {
      return {std::nullopt, message(verdicts.back())};
    }
  }
  Pick pick;
  std::tuple<bool, bool, Arch, std::uint64_t> best;
  for (std::size_t i = 0; i < verdicts[0].devices.size(); ++i) {
    Fit worst = Fit::kNative;
    for (const Verdict& verdict : verdicts) {
      worst = std::max({worst, verdict.devices[i].module.fit, verdict.devices[i].torch.fit});
    }
    const Device& device = verdicts[0].devices[i].device;
    const GpuMemory memory = memory_of(env.health, device).value_or(GpuMemory());
    const auto rank = std::make_tuple(worst == Fit::kNative, !memory.is_full(),
                                      device.capability.value_or(Arch{}), memory.free);
    if (!Outcome{worst}.runs() || (pick.device && !(best < rank))) continue;
    best = rank;
    pick = {device, worst == Fit::kJit
                        ? "It is served only by PTX: JIT compilation at first use can take minutes."
                        : ""};
  }
  if (!pick.device) pick.reason = why_not(env);
  return pick;
}

}  // namespace torch_arch_guard::doctor
