// This check reports a torch that is missing, damaged or CPU-only, or that has no code for the
// GPUs.

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/wording.hpp"
#include "runtime/verdict/message.hpp"

namespace torch_arch_guard::doctor {
namespace {

std::optional<Finding> check_code(const Environment& env, const Libtorch& torch,
                                  const std::string& name) {
  const Verdict verdict = judge(torch, env.machine);
  if (verdict.problem == Problem::kNone) return std::nullopt;
  Strings evidence = describe_gpus(env.machine.devices);
  if (env.machine.driver) evidence.push_back(describe(*env.machine.driver));
  evidence.push_back(describe(torch));
  std::vector<Device> affected;
  for (const DeviceVerdict& judged : verdict.devices) {
    if (verdict.problem == Problem::kJit ? judged.torch.fit != Fit::kJit : judged.runs()) continue;
    affected.push_back(*judged.device);
    const std::string reason = explain(judged.torch, judged.gpu);
    if (!judged.runs() && reason != evidence.back()) evidence.push_back(reason);
  }
  const std::string gpus = list_capabilities(affected);

  const Remedy remedy = choose_remedy(verdict);
  const bool sure = verdict.surely_fails();
  const auto finding = [&](Id id, Pieces message) {
    return Finding{id,
                   sure ? Severity::kError : Severity::kWarning,
                   concat(message),
                   evidence,
                   fix_commands(remedy, env, {}),
                   remedy};
  };
  if (verdict.problem == Problem::kJit) {
    return finding(Id::kTorchJit, {name, " has only PTX for ", gpus,
                                   ": JIT compilation at first use can take minutes."});
  }
  if (verdict.problem == Problem::kSomeGpusUnsupported) {
    return finding(Id::kTorchSomeGpus, {name, " cannot use the GPUs of ", gpus, "."});
  }
  if (remedy.action == Action::kTorchForDriver) {
    return finding(Id::kDriverTooOld, {"The driver is too old for ", name, "."});
  }
  return finding(Id::kTorchNoCode, {name, sure ? " has" : " may have", " no GPU code for ", gpus,
                                    ". Rebuilding an extension will not help."});
}

}  // namespace

void check_torch(const Environment& env, Findings& findings) {
  const std::string python =
      concat({"Python ", to_string(env.python.version), ": ", env.python.executable});
  const bool has_gpu = !env.machine.devices.empty();
  if (!env.torch) {
    findings.push_back(
        {Id::kTorchMissing,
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
    findings.push_back({Id::kTorchRocm, Severity::kOk,
                        name + " is built for AMD's ROCm, whose GPU code is not checked.",
                        evidence});
  } else if (torch.cpu_only() && torch.cuda) {
    findings.push_back({Id::kTorchDamaged, Severity::kError,
                        name + " is a CUDA build, but its CUDA library is gone.", evidence,
                        install_torch(env)});
  } else if (torch.cpu_only() && has_gpu) {
    const bool has_remedy = env.machine.capabilities().empty() || !advice_for(env).cpu_only();
    for (const std::string& line : describe_gpus(env.machine.devices)) evidence.push_back(line);
    findings.push_back({Id::kTorchCpuOnly, has_remedy ? Severity::kError : Severity::kOk,
                        name + " is a CPU-only build, so it cannot use the GPU.", evidence,
                        install_torch(env)});
  } else if (torch.cpu_only()) {
    findings.push_back({Id::kTorch, Severity::kOk, name + " is a CPU-only build.", evidence});
  } else if (const std::optional<Finding> problem = check_code(env, torch, name)) {
    findings.push_back(*problem);
  } else {
    const bool known = !torch.images.empty();
    if (known) evidence.push_back(describe(torch));
    findings.push_back(
        {Id::kTorch, Severity::kOk,
         concat({name, " is built for CUDA", torch.cuda ? " " + to_string(*torch.cuda) : "",
                 !known    ? "; its archs could not be read."
                 : has_gpu ? " and has code for every GPU."
                           : "."}),
         evidence});
  }
}

}  // namespace torch_arch_guard::doctor
