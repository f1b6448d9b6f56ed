#include <algorithm>

#include "doctor/checks.hpp"
#include "doctor/fixes.hpp"
#include "host/commands.hpp"
#include "inspect/file_verdict.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/verdict/advice.hpp"

namespace torch_arch_guard::doctor {
namespace {

// How a package does on one GPU, best first.
enum class Standing : std::uint8_t { kNative, kPartial, kJit, kStalePart, kFails };

struct OnDevice {
  Standing standing = Standing::kNative;
  bool certain = true;
  Strings evidence;
  std::vector<const CodeUnit*> failing;
};

// Code for a newer GPU, or for exactly one, is a speciality that a package can do without. Plain
// code for older GPUs alone was left behind by an earlier build.
bool is_left_behind(const FileVerdict& verdict, Arch gpu) {
  return std::all_of(verdict.failing.begin(), verdict.failing.end(), [&](const CodeUnit* unit) {
    const Images images = unit->fatbin.images();
    return !images.empty() && images.back().arch < gpu &&
           images.back().arch.suffix == Suffix::kNone;
  });
}

OnDevice judge_package(const Extension& extension, Arch gpu, std::optional<Version> driver) {
  OnDevice result;
  bool any_runs = false;
  for (const ExtensionFile& file : extension.files) {
    const FileVerdict verdict = judge_file(file.code, gpu, driver);
    if (verdict.status == Status::kNoDeviceCode) continue;
    const bool fails = verdict.status == Status::kIncompatible;
    any_runs = any_runs || !fails;
    if (verdict.status == Status::kNative) continue;
    const Standing standing = file.is_variant                         ? Standing::kPartial
                              : verdict.status == Status::kJit        ? Standing::kJit
                              : fails && is_left_behind(verdict, gpu) ? Standing::kStalePart
                                                                      : Standing::kPartial;
    result.standing = std::max(result.standing, standing);
    result.certain = result.certain && verdict.certain;
    result.evidence.push_back(concat({file.path, ": ", verdict.reason}));
    result.failing.insert(result.failing.end(), verdict.failing.begin(), verdict.failing.end());
  }
  if (!any_runs && !result.evidence.empty()) result.standing = Standing::kFails;
  return result;
}

// What the package has now, and the GPUs here.
Images archs_to_build(const Environment& env, const Extension& extension) {
  Images archs;
  for (const Arch gpu : env.machine.capabilities()) insert(archs, {ImageKind::kSass, gpu});
  const Libtorch* torch = env.cuda_torch();
  const std::optional<Version> cuda = torch != nullptr ? torch->cuda : std::nullopt;
  for (const ExtensionFile& file : extension.files) {
    for (const CodeUnit& unit : file.code.units) {
      for (const Image& image : only(unit.fatbin.images(), ImageKind::kSass)) {
        if (unit.placement == Placement::kMain && image.arch.suffix == Suffix::kNone &&
            (!cuda || may_build(*cuda, image.arch))) {
          insert(archs, image);
        }
      }
    }
  }
  return archs;
}

// "Update to driver 550 or newer", where that alone would make the code load.
std::string driver_remedy(const Environment& env, const OnDevice& result, Arch gpu) {
  Version needs;
  for (const CodeUnit* unit : result.failing) {
    const Outcome fit =
        outcome(unit->fatbin.images(), gpu, env.machine.driver_cuda(), unit->toolkit);
    if (fit.blames_driver()) needs = std::max(needs, fit.needs);
  }
  if (needs.major == 0 || !driver_can_reach(gpu, needs)) return "";
  return concat({"Update to ", driver_for(needs), " or newer, or keep the driver. "});
}

std::optional<Finding> check_code(const Environment& env, const Extension& extension) {
  std::vector<Device> served;
  std::vector<Device> affected;
  OnDevice worst;
  Arch worst_gpu;
  const Libtorch* torch = env.cuda_torch();
  for (const Device& device : env.machine.devices) {
    if (!device.capability) continue;
    // Where torch cannot run, no extension of it can, and the fix is torch's.
    if (torch != nullptr && !torch->images.empty() &&
        outcome(*torch, *device.capability, env.machine.driver_cuda()).surely_fails()) {
      continue;
    }
    OnDevice result = judge_package(extension, *device.capability, env.machine.driver_cuda());
    if (result.standing != Standing::kFails) served.push_back(device);
    if (result.standing > worst.standing) {
      worst = result;
      worst_gpu = *device.capability;
      affected.clear();
    }
    if (result.standing == worst.standing) affected.push_back(device);
  }
  if (worst.standing == Standing::kNative) return std::nullopt;

  const std::string name = printable(extension.name);
  const std::string gpus = list_capabilities(affected);
  Strings evidence = describe_gpus(affected);
  evidence.insert(evidence.end(), worst.evidence.begin(), worst.evidence.end());
  if (worst.standing == Standing::kPartial) {
    return Finding{"extension-partial", Severity::kOk,
                   concat({"Some kernels of ", name, " cannot run on ", gpus,
                           ". That matters only if your program calls them."}),
                   evidence,
                   "This names them:" + command_line({"torch-arch-guard check --kernels ",
                                                      shell_word(extension.folder), " --gpu ",
                                                      to_string(worst_gpu)})};
  }
  const std::string update = driver_remedy(env, worst, worst_gpu);
  const std::string fix = update + rebuild(env, extension, archs_to_build(env, extension));
  if (worst.standing == Standing::kJit) {
    return Finding{"extension-jit", Severity::kWarning,
                   concat({name, " has only PTX for ", gpus,
                           ": JIT compilation at first use can take minutes."}),
                   evidence, fix};
  }
  if (!env.tools.arch_list.empty() && update.empty()) {
    evidence.push_back(concat({"TORCH_CUDA_ARCH_LIST is ", quote(env.tools.arch_list),
                               " now, which does not change what was built before"}));
  }
  if (worst.standing == Standing::kStalePart) {
    return Finding{"extension-no-code", Severity::kWarning,
                   concat({"A part of ", name, " has no GPU code for ", gpus, "."}), evidence, fix};
  }
  if (!served.empty()) {
    return Finding{
        "extension-some-gpus", Severity::kWarning,
        concat({name, " cannot use the GPUs of ", gpus, "."}), evidence,
        concat({"Keep to the GPUs that work:", keep_only(served), "\nOr serve them all. ", fix})};
  }
  const bool sure = worst.certain && !env.machine.doubtful && env.machine.alternatives.empty();
  return Finding{"extension-no-code", sure ? Severity::kError : Severity::kWarning,
                 update.empty()
                     ? concat({name, sure ? " has" : " may have", " no GPU code for ", gpus, "."})
                     : concat({"The driver is too old for the GPU code of ", name, "."}),
                 evidence, fix};
}

}  // namespace

void check_extension_code(const Environment& env, Findings& findings) {
  Strings names;
  for (const Extension& extension : env.extensions) {
    names.push_back(extension.name);
    if (const std::optional<Finding> found = check_code(env, extension)) findings.push_back(*found);
  }
  if (names.empty()) return;
  findings.push_back(
      {"extensions", Severity::kOk, "These extensions were read.", {join(names, ", ")}});
}

}  // namespace torch_arch_guard::doctor
