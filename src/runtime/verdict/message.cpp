#include "runtime/verdict/message.hpp"

#include <algorithm>
#include <utility>

#include "runtime/arch/releases.hpp"
#include "runtime/support/shell.hpp"
#include "runtime/verdict/advice.hpp"

namespace torch_arch_guard {
namespace {

using Side = Outcome DeviceVerdict::*;

std::string module_name(const Verdict& verdict) { return printable(verdict.manifest.name); }

// The device on which the module, or libtorch, does worst.
const DeviceVerdict& worst(const Verdict& verdict, Side side) {
  return *std::max_element(
      verdict.devices.begin(), verdict.devices.end(),
      [&](const auto& a, const auto& b) { return (a.*side).fit < (b.*side).fit; });
}

Arch capability_of(const DeviceVerdict& judged) {
  return judged.device.capability.value_or(Arch{});
}

bool fails_everywhere(const Verdict& verdict, Side side) {
  return std::none_of(verdict.devices.begin(), verdict.devices.end(),
                      [&](const DeviceVerdict& judged) { return (judged.*side).runs(); });
}

std::string headline(const Verdict& verdict) {
  const std::string name = module_name(verdict);
  const char* here = verdict.machine.simulated ? "this simulated machine" : "this machine";
  switch (verdict.finding) {
    case Finding::kCpuOnlyBuild:
      return concat(
          {name, " was built without CUDA, so it has no kernels for the GPU of ", here, "."});
    case Finding::kDriverTooOldForTorch:
      return concat({"The driver of ", here, " is too old for libtorch, so torch sees no GPU and ",
                     name, " can only use the CPU."});
    case Finding::kJit:
      return concat(
          {worst(verdict, &DeviceVerdict::module).module.fit == Fit::kJit ? name : "libtorch",
           " has only PTX for a GPU of ", here,
           ": JIT compilation at first use can take minutes."});
    case Finding::kSomeGpusUnserved:
      return concat({name, " can use only some of the GPUs of ", here, "."});
    default:
      break;
  }
  const bool torch = fails_everywhere(verdict, &DeviceVerdict::torch);
  const bool both = torch && fails_everywhere(verdict, &DeviceVerdict::module);
  const std::string who = both ? name + " and libtorch" : torch ? "libtorch" : name;
  const Side side = torch ? &DeviceVerdict::torch : &DeviceVerdict::module;
  if (verdict.severity != Severity::kError) {
    return concat({who, " may have no GPU code for ", here, "."});
  }
  if ((worst(verdict, side).*side).blames_driver()) {
    return concat({"The driver of ", here, " is too old for ", who, "."});
  }
  return concat({who, both ? " have" : " has", " no GPU code for ", here, "."});
}

// "fine", or how the binary fails and, unless that is everywhere, on which GPUs.
std::string assessment(const Verdict& verdict, Side side) {
  const DeviceVerdict& example = worst(verdict, side);
  const Outcome& result = example.*side;
  if (result.fit == Fit::kNative) return "fine";
  std::string text = result.runs() ? "JIT" : result.surely_fails() ? "cannot run" : "may not run";
  Strings affected;
  for (const DeviceVerdict& judged : verdict.devices) {
    const Outcome& other = judged.*side;
    if (other.fit != Fit::kNative && other.runs() == result.runs()) {
      affected.push_back(decimal(judged.device.index));
    }
  }
  if (affected.size() < verdict.devices.size()) append(text, {" on GPU ", join(affected, ", ")});
  if (!result.runs() && result.fit != Fit::kNoCode) {
    append(text, {", as ", explain(result, capability_of(example))});
  }
  return text;
}

std::string evidence(const Verdict& verdict) {
  const std::string name = module_name(verdict);
  const std::size_t width = std::max<std::size_t>(name.size(), 8);
  const Machine& machine = verdict.machine;
  std::string text;
  for (std::size_t i = 0; i < machine.devices.size(); ++i) {
    const Device& device = machine.devices[i];
    std::size_t last = i;  // eight like GPUs are one line
    while (last + 1 < machine.devices.size() && machine.devices[last + 1].name == device.name &&
           machine.devices[last + 1].capability == device.capability) {
      ++last;
    }
    std::string label = concat({"GPU ", decimal(device.index)});
    if (last > i) append(label, {"-", decimal(machine.devices[last].index)});
    append(text, {"\n  ", padded(label, width), " ", describe(device)});
    if (i == 0 && machine.driver) append(text, {" (", describe(*machine.driver), ")"});
    i = last;
  }
  if (verdict.finding == Finding::kCpuOnlyBuild) return text;

  Strings parts;
  for (const Images& part : verdict.manifest.required()) parts.push_back(to_spec(part));
  parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
  if (!parts.empty()) {
    append(text, {"\n  ", padded(name, width), " built for ", join(parts, " and ")});
    if (const std::optional<Version> nvcc = verdict.manifest.nvcc.version()) {
      append(text, {" with nvcc ", to_string(*nvcc)});
    }
    append(text, {": ", assessment(verdict, &DeviceVerdict::module)});
  }
  if (verdict.torch && !verdict.torch->images.empty()) {
    append(text, {"\n  ", padded("libtorch", width), " ", details(*verdict.torch), ": ",
                  assessment(verdict, &DeviceVerdict::torch)});
  }
  return text;
}

// For the GPUs that libtorch runs on: the others gain nothing from a rebuild.
std::string rebuild_fix(const Verdict& verdict) {
  const DeviceVerdict& example = *std::max_element(
      verdict.devices.begin(), verdict.devices.end(), [](const auto& a, const auto& b) {
        return std::pair(a.torch.runs(), a.module.fit) < std::pair(b.torch.runs(), b.module.fit);
      });
  const Arch gpu = capability_of(example);
  const Outcome& failure = example.module;
  const std::string name = module_name(verdict);
  if (const std::optional<Arch> minimum = verdict.manifest.min_arch; minimum && gpu < *minimum) {
    return concat({"use a newer GPU. ", name, " needs compute capability ", to_string(*minimum),
                   " or higher, so rebuilding will not help."});
  }
  std::string fix;
  if (failure.blames_driver() && driver_can_reach(gpu, failure.needs)) {
    fix = concat({"update to ", driver_for(failure.needs), " or newer, or "});
  }
  append(fix, {"rebuild ", name, " from a clean build folder with"});

  const Version nvcc = verdict.manifest.nvcc.version().value_or(Version{});
  Images wanted = verdict.manifest.images;
  if (failure.fit == Fit::kDriverTooOld) {
    const Version driver = verdict.machine.driver_cuda().value_or(Version{});
    append(fix, {" CUDA ", decimal(driver.major), " and"});
    wanted.clear();  // another toolkit may not know the old list
  } else if (!may_build(nvcc, gpu)) {
    append(fix, {" ", toolkits_for(gpu), " and"});
    wanted.clear();
  }
  const bool keeps_list = !wanted.empty();
  for (const DeviceVerdict& judged : verdict.devices) {
    if (!judged.torch.runs() || (keeps_list && judged.module.fit == Fit::kNative)) continue;
    insert(wanted, {ImageKind::kSass, capability_of(judged)});
  }
  return fix + variable_lines("TORCH_CUDA_ARCH_LIST", to_spec(wanted, ";"),
                              verdict.machine.platform, "\"");
}

std::string remedy(const Verdict& verdict) {
  const std::string name = module_name(verdict);
  if (verdict.finding == Finding::kCpuOnlyBuild) {
    return concat({"install the CUDA toolkit and rebuild ", name, " from a clean build folder."});
  }
  if (verdict.finding == Finding::kSomeGpusUnserved) {
    Strings ids;
    for (const DeviceVerdict& judged : verdict.devices) {
      if (judged.runs()) ids.push_back(judged.device.selector());
    }
    return "keep to the GPUs that work with" +
           variable_lines("CUDA_VISIBLE_DEVICES", join(ids, ","), verdict.machine.platform);
  }
  if (verdict.finding == Finding::kNoGpuServed &&
      !fails_everywhere(verdict, &DeviceVerdict::torch)) {
    return rebuild_fix(verdict);
  }
  const DeviceVerdict& example = worst(verdict, &DeviceVerdict::torch);
  Outcome torch = example.torch;
  if (verdict.finding == Finding::kDriverTooOldForTorch && torch.fit != Fit::kNoCode) {
    torch = {Fit::kDriverTooOld,
             driver_floor(verdict.torch ? verdict.torch->cuda.value_or(Version{}) : Version{})};
  }
  const bool module_is_fine = worst(verdict, &DeviceVerdict::module).module.fit == Fit::kNative;
  if (torch.runs() && !module_is_fine) return rebuild_fix(verdict);
  std::string fix = libtorch_fix(torch, capability_of(example), verdict.machine);
  if (!verdict.manifest.required().empty() && torch.fit == Fit::kNoCode) {
    append(fix, {"\nRebuilding ", name, " against the present libtorch will not help."});
  }
  return fix;
}

}  // namespace

std::string message(const Verdict& verdict) {
  if (verdict.finding == Finding::kNothing) return "";
  return concat({headline(verdict), evidence(verdict), "\nFix: ", remedy(verdict)});
}

std::string way_around(const Verdict& verdict, std::string_view action) {
  const Platform platform = verdict.machine.platform;
  const std::string lines = variable_lines("TORCH_ARCH_GUARD", "warn", platform);
  // Linux needs one line, which fits beside the words.
  const std::string setting = platform == Platform::kLinux ? concat({" ", trim(lines)}) : lines;
  return concat({"\nTo ", action, " anyway, for CPU use:", setting});
}

Json to_json(const Verdict& verdict) {
  const bool has_code = !verdict.manifest.required().empty();
  const bool has_torch = verdict.torch && !verdict.torch->images.empty();
  Json results = Json::array();
  for (const DeviceVerdict& judged : verdict.devices) {
    const Arch gpu = capability_of(judged);
    Json groups = Json::object();
    for (const Group& group : verdict.manifest.groups) {
      groups.set(group.name, Json::boolean(group_runs(verdict, group, gpu)));
    }
    Json entry = Json::object();
    entry.set("index", Json::number(judged.device.index));
    entry.set("gpu", to_string(gpu));
    entry.set("module", to_string(has_code ? status_of(judged.module) : Status::kNoDeviceCode));
    entry.set("libtorch", Json::optional(has_torch ? to_string(status_of(judged.torch)) : ""));
    entry.set("groups", std::move(groups));
    results.add(std::move(entry));
  }
  Json json = Json::object();
  json.set("name", verdict.manifest.name);
  json.set("severity", to_string(verdict.severity));
  json.set("message", message(verdict));
  json.set("machine", to_json(verdict.machine));
  json.set("results", std::move(results));
  return json;
}

}  // namespace torch_arch_guard
