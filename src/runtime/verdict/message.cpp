#include "runtime/verdict/message.hpp"

#include <algorithm>

#include "runtime/support/shell.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard {
namespace {

std::string headline(const Verdict& verdict, const std::string& name) {
  const char* here = verdict.machine.simulated ? "this simulated machine" : "this machine";
  bool module_runs = false;
  bool torch_runs = false;
  Outcome worst_module = {Fit::kNative};
  Outcome worst_torch = {Fit::kNative};
  for (const DeviceVerdict& judged : verdict.devices) {
    module_runs = module_runs || judged.package_fit != PackageFit::kFails;
    torch_runs = torch_runs || judged.torch.runs();
    worst_module.fit = std::max(worst_module.fit, judged.module.fit);
    worst_torch.fit = std::max(worst_torch.fit, judged.torch.fit);
  }
  switch (verdict.problem) {
    case Problem::kCpuOnlyBuild:
      return concat(
          {name, " was built without CUDA, so it has no kernels for the GPU of ", here, "."});
    case Problem::kDriverTooOldForTorch:
      return concat({"The driver of ", here, " is too old for libtorch, so torch sees no GPU and ",
                     name, " can only use the CPU."});
    case Problem::kJit:
      return concat({worst_module.fit == Fit::kJit ? name.c_str() : "libtorch",
                     " has only PTX for a GPU of ", here,
                     ": JIT compilation at first use can take minutes."});
    case Problem::kStalePart:
      return concat({"A part of ", name, " has no GPU code for ", here, "."});
    case Problem::kSomeGpusUnsupported:
      return concat({name, " can use only some of the GPUs of ", here, "."});
    default:
      break;
  }
  const bool both = !torch_runs && !module_runs;
  const std::string who = torch_runs ? name : both ? concat({name, " and libtorch"}) : "libtorch";
  if (verdict.severity != Severity::kError) {
    return concat({who, " may have no GPU code for ", here, "."});
  }
  if (is_due_to_jit_variable(verdict)) {
    return concat({verdict.machine.jit_variable, " leaves ", who, " no GPU code for ", here, "."});
  }
  if ((torch_runs ? worst_module : worst_torch).blames_driver()) {
    return concat({"The driver of ", here, " is too old for ", who, "."});
  }
  return concat({who, both ? " have" : " has", " no GPU code for ", here, "."});
}

// Says how `file` runs, or how libtorch runs if `file` is null: "fine", "JIT", "cannot run" and so
// on. If only some GPUs are affected, the text lists them.
std::string assessment(const Verdict& verdict, const Code* file) {
  const auto outcome_on = [&](const DeviceVerdict& judged) {
    if (file == nullptr) return judged.torch;
    return judge_code(*file, judged.gpu, verdict.machine.driver_mode()).outcome;
  };
  Outcome worst = {Fit::kNative};
  Arch gpu;
  for (const DeviceVerdict& judged : verdict.devices) {
    const Outcome result = outcome_on(judged);
    if (result.fit <= worst.fit) continue;
    worst = result;
    gpu = judged.gpu;
  }
  if (worst.fit == Fit::kNative) return "fine";
  std::string text = worst.runs() ? "JIT" : worst.surely_fails() ? "cannot run" : "may not run";
  Strings affected;
  for (const DeviceVerdict& judged : verdict.devices) {
    const Outcome other = outcome_on(judged);
    if (other.fit != Fit::kNative && other.runs() == worst.runs()) {
      affected.push_back(decimal(judged.device->index));
    }
  }
  if (affected.size() < verdict.devices.size()) append(text, {" on GPU ", join(affected, ", ")});
  if (!worst.runs() && worst.fit != Fit::kNoCode) append(text, {", as ", explain(worst, gpu)});
  return text;
}

// Returns the arch list of each Part of `file` whose Need is kEssential, or all of the file's archs
// if there is no such Part.
std::string built_for(const Code& file) {
  Strings lists;
  Images all;
  for (const Part& part : file.parts) {
    if (part.need == Need::kOptional || part.images.empty()) continue;
    for (const Image& image : part.images) insert(all, image);
    if (part.need == Need::kEssential && (lists.empty() || lists.back() != to_spec(part.images))) {
      lists.push_back(to_spec(part.images));
    }
  }
  return lists.empty() ? to_spec(all) : join(lists, " and ");
}

std::string evidence(const Verdict& verdict, const std::string& name) {
  std::string text;
  const auto start_line = [&](std::string_view label) {
    append(text, {"\n  ", padded(label, std::max<std::size_t>(name.size(), 8)), " "});
  };
  const Machine& machine = verdict.machine;
  for (std::size_t i = 0; i < machine.devices.size(); ++i) {
    const Device& device = machine.devices[i];
    std::size_t last = i;  // Consecutive identical GPUs share one line of the message.
    while (last + 1 < machine.devices.size() && machine.devices[last + 1].name == device.name &&
           machine.devices[last + 1].capability == device.capability) {
      ++last;
    }
    std::string label = concat({"GPU ", decimal(device.index)});
    if (last > i) append(label, {"-", decimal(machine.devices[last].index)});
    start_line(label);
    text += describe(device);
    if (i == 0 && machine.driver) append(text, {" (", describe(*machine.driver), ")"});
    i = last;
  }
  if (verdict.problem == Problem::kCpuOnlyBuild) return text;

  const bool alone = verdict.package.files.size() == 1;
  for (const Code& file : verdict.package.files) {
    const std::string archs = built_for(file);
    const std::string result = assessment(verdict, &file);
    if (archs.empty() || (!alone && result == "fine")) continue;
    start_line(alone ? name : printable(file.name));
    append(text, {"built for ", archs});
    if (file.toolkit) append(text, {" with nvcc ", to_string(*file.toolkit)});
    append(text, {": ", result});
  }
  if (verdict.torch != nullptr && !verdict.torch->images.empty()) {
    start_line("libtorch");
    append(text, {after(describe(*verdict.torch), " "), ": ", assessment(verdict, nullptr)});
  }
  return text;
}

}  // namespace

std::string message(const Verdict& verdict) {
  if (verdict.problem == Problem::kNone) return "";
  const std::string name = printable(verdict.package.name);
  return concat({headline(verdict, name), evidence(verdict, name),
                 "\nFix: ", fix_text(choose_remedy(verdict), verdict)});
}

std::string override_hint(const Verdict& verdict, std::string_view action) {
  const Platform platform = verdict.machine.platform;
  const std::string lines = variable_lines("TORCH_ARCH_GUARD", "warn", platform);
  // On Linux the command is a single line, which fits on the same line as the sentence.
  const bool beside = platform == Platform::kLinux;
  return concat({"\nTo ", action, " anyway, for CPU use:", beside ? " " : "",
                 beside ? trim(lines) : std::string_view(lines)});
}

std::string describe(const Libtorch& torch) {
  return concat({"libtorch ", printable(torch.release.text), torch.release ? " " : "", "has ",
                 to_spec(torch.images)});
}

}  // namespace torch_arch_guard
