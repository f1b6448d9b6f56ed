#include "doctor/fixes.hpp"

#include <algorithm>

#include "advise/advise.hpp"
#include "doctor/finding.hpp"
#include "host/commands.hpp"
#include "host/folders.hpp"
#include "runtime/verdict/advice.hpp"

namespace torch_arch_guard::doctor {
namespace {

// PyTorch releases these two with torch. PyPI has them for one CUDA only, and no source.
std::string reinstall_companion(const Environment& env, const std::string& name) {
  if (!env.torch || (name != "torchvision" && name != "torchaudio")) return "";
  const std::string& version = env.torch->release.text;
  const std::string release = version.substr(0, version.find('+'));
  const std::string_view variant = after(version, "+");
  for (const TorchBuild& build : torch_builds()) {
    const std::string& match = name == "torchvision" ? build.torchvision : build.torchaudio;
    if (build.publisher != Publisher::kPypi || build.torch.release.text != release ||
        match.empty()) {
      continue;
    }
    const bool on_pypi = !kOnWindows && build.cuda == env.torch->cuda;
    if (!on_pypi && variant.empty()) break;
    const std::string index = concat({"https://download.pytorch.org/whl/", variant});
    return "Install the build that was released with this torch:" +
           program_lines(env.python.executable,
                         concat({"-m pip install --force-reinstall --no-deps ", name, "==", match,
                                 on_pypi ? "" : " --index-url " + shell_word(index)}));
  }
  return "Install a matching pair. " + install_torch(env);
}

}  // namespace

Strings describe_gpus(const std::vector<Device>& devices) {
  Strings kinds;
  std::vector<Strings> indices;
  for (const Device& device : devices) {
    const auto at = static_cast<std::size_t>(
        std::find(kinds.begin(), kinds.end(), describe(device)) - kinds.begin());
    if (at == kinds.size()) {
      kinds.push_back(describe(device));
      indices.emplace_back();
    }
    indices[at].push_back(decimal(device.index));
  }
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    kinds[i] = concat({"GPU ", join(indices[i], ", "), ": ", kinds[i]});
  }
  return kinds;
}

std::string list_capabilities(const std::vector<Device>& devices) {
  Machine machine;
  machine.devices = devices;
  Strings words;
  for (const Arch gpu : machine.capabilities()) words.push_back(to_string(gpu));
  return join(words, " and ");
}

std::string keep_only(const std::vector<Device>& devices) {
  Strings ids;
  ids.reserve(devices.size());
  for (const Device& device : devices) ids.push_back(device.selector());
  return set_lines("CUDA_VISIBLE_DEVICES", join(ids, ","));
}

std::string without_folder(const Environment& env, const std::string& folder) {
  Strings kept;
  for (const std::string& entry : env.library_path) {
    if (trim(entry, "/") != trim(folder, "/") && entry != ".") kept.push_back(entry);
  }
  if (kept.empty()) return unset_lines("LD_LIBRARY_PATH");
  return set_lines("LD_LIBRARY_PATH", join(kept, ":"));
}

std::string install_torch(const Environment& env) {
  const Advice advice = advise({env.machine}, &env.python);
  if (advice.cpu_only()) return join(advice.notes, " ");
  const std::vector<Arch> gpus = env.machine.capabilities();
  if (advice.choices.empty() || advice.choices.front().gpus != gpus) {
    return concat({join(advice.notes, " "),
                   " This gives the commands:", command_line({advise_command(env.machine)})});
  }
  const Choice& best = advice.choices.front();
  return concat({"Install torch ", best.build->torch.release.text, " for CUDA ",
                 to_string(best.build->cuda), ", which has ", to_spec(best.build->torch.images),
                 best.notes.empty() ? "" : ". ", trim(join(best.notes, " "), "."), ":",
                 best.command_lines});
}

std::string rebuild(const Environment& env, const Extension& extension, const Images& archs) {
  const bool editable = !contains(extension.folder, "-packages/");
  const std::string companion = editable ? "" : reinstall_companion(env, extension.name);
  if (!companion.empty())
    return archs.empty() ? companion : "Install a matching pair. " + install_torch(env);
  const auto install = [&](std::string_view what, Shell shell) {
    const std::string pip = concat(
        {shell_program(env.python.executable, shell),
         " -m pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir ", what});
    return archs.empty() ? pip
                         : with_variable("TORCH_CUDA_ARCH_LIST", to_spec(archs, ";"), pip, shell);
  };
  const std::string name = printable(extension.name);
  if (extension.distribution.empty()) {
    return concat({"In the source folder of ", name,
                   ", delete the build folder and build again:", command_lines([&](Shell shell) {
                     return after_deleting("build", install(editable ? "-e ." : ".", shell), shell);
                   })});
  }
  const std::string word = shell_word(extension.distribution);
  return concat({"Build ", name, " again for this torch. If you build it from a checkout, delete ",
                 "the build folder there first; otherwise:", command_lines([&](Shell shell) {
                   return install(concat({"--no-binary ", word, " ", word}), shell);
                 })});
}

}  // namespace torch_arch_guard::doctor
