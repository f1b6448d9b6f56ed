#include <algorithm>

#include "advise/advise.hpp"
#include "doctor/checks.hpp"
#include "doctor/fixes.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/verdict/advice.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Whether the driver of these GPUs can be updated that far.
bool can_update(const Machine& machine, Version cuda) {
  const std::vector<Arch> gpus = machine.capabilities();
  return std::all_of(gpus.begin(), gpus.end(),
                     [&](Arch gpu) { return driver_can_reach(gpu, cuda); });
}

// A libtorch alone is a module that has no code of its own.
std::optional<Finding> judge_cuda_torch(const Environment& env, const Libtorch& torch,
                                        const std::string& name) {
  using Kind = torch_arch_guard::Finding;
  const Verdict verdict = judge({}, torch, env.machine);
  std::vector<Device> served;
  std::vector<Device> failing;
  std::vector<Device> jit;
  Strings reasons;
  Version needs;
  bool lacks_code = false;
  for (const DeviceVerdict& judged : verdict.devices) {
    (judged.runs() ? served : failing).push_back(judged.device);
    if (judged.torch.fit == Fit::kJit) jit.push_back(judged.device);
    if (judged.runs()) continue;
    needs = std::max(needs, judged.torch.needs);
    lacks_code = lacks_code || !judged.torch.blames_driver();
    reasons.push_back(explain(judged.torch, judged.device.capability.value_or(Arch{})));
  }
  reasons.erase(std::unique(reasons.begin(), reasons.end()), reasons.end());
  Strings evidence = describe_gpus(env.machine.devices);
  if (env.machine.driver) evidence.push_back(describe(*env.machine.driver));
  evidence.push_back(describe(torch));
  evidence.insert(evidence.end(), reasons.begin(), reasons.end());

  if (verdict.finding == Kind::kNothing) return std::nullopt;
  if (verdict.finding == Kind::kJit) {
    return Finding{"torch-jit", Severity::kWarning,
                   concat({name, " has only PTX for ", list_capabilities(jit),
                           ": JIT compilation at first use can take minutes."}),
                   evidence, install_torch(env)};
  }
  if (verdict.finding == Kind::kSomeGpusUnserved) {
    return Finding{"torch-some-gpus", Severity::kWarning,
                   concat({name, " cannot use the GPUs of ", list_capabilities(failing), "."}),
                   evidence,
                   concat({"Keep to the GPUs that work:", keep_only(served), "\nOr replace torch. ",
                           install_torch(env)})};
  }
  const bool too_old = verdict.finding == Kind::kDriverTooOldForTorch;
  const Severity severity = too_old ? Severity::kError : verdict.severity;
  if (lacks_code) {
    return Finding{
        "torch-no-code", severity,
        concat({name, severity == Severity::kError ? " has" : " may have", " no GPU code for ",
                list_capabilities(failing), ". Rebuilding an extension will not help."}),
        evidence, install_torch(env)};
  }
  needs = std::max(needs, driver_floor(torch.cuda.value_or(Version{})));
  const std::string update =
      concat({"Update to ", driver_for(needs), " or newer, or keep the driver. "});
  return Finding{"driver-too-old", severity, concat({"The driver is too old for ", name, "."}),
                 evidence, (can_update(env.machine, needs) ? update : "") + install_torch(env)};
}

}  // namespace

void check_torch(const Environment& env, Findings& findings) {
  const std::string python =
      concat({"Python ", to_string(env.python.version), ": ", env.python.executable});
  const bool has_gpu = !env.machine.devices.empty();
  if (!env.torch) {
    findings.push_back(
        {"torch-missing",
         Severity::kWarning,
         "torch is not installed for this Python.",
         {python},
         "Name another Python with --python, if you meant one. " + install_torch(env)});
    return;
  }
  const Libtorch& torch = *env.torch;
  const std::string name = std::string(trim("torch " + printable(torch.release.text)));
  Strings evidence = {python, env.python.torch};
  if (torch.rocm) {
    findings.push_back({"torch-rocm", Severity::kOk,
                        name + " is built for AMD's ROCm, whose GPU code is not checked.",
                        evidence});
  } else if (torch.cpu_only() && torch.cuda) {
    findings.push_back({"torch-damaged", Severity::kError,
                        name + " is a CUDA build, but its CUDA library is gone.", evidence,
                        install_torch(env)});
  } else if (torch.cpu_only() && has_gpu) {
    const bool has_remedy =
        env.machine.capabilities().empty() || !advise({env.machine}, &env.python).cpu_only();
    for (const std::string& line : describe_gpus(env.machine.devices)) evidence.push_back(line);
    findings.push_back({"torch-cpu-only", has_remedy ? Severity::kError : Severity::kOk,
                        name + " is a CPU-only build, so it cannot use the GPU.", evidence,
                        install_torch(env)});
  } else if (torch.cpu_only()) {
    findings.push_back({"torch", Severity::kOk, name + " is a CPU-only build.", evidence});
  } else if (const std::optional<Finding> problem = judge_cuda_torch(env, torch, name)) {
    findings.push_back(*problem);
  } else {
    const bool known = !torch.images.empty();
    if (known) evidence.push_back(describe(torch));
    findings.push_back(
        {"torch", Severity::kOk,
         concat({name, " is built for CUDA", torch.cuda ? " " + to_string(*torch.cuda) : "",
                 !known    ? "; its archs could not be read."
                 : has_gpu ? " and has code for every GPU."
                           : "."}),
         evidence});
  }
}

}  // namespace torch_arch_guard::doctor
