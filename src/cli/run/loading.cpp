#include "cli/run/loading.hpp"

#include <algorithm>

#include "cli/doctor/checks/checks.hpp"
#include "cli/inspect/inventory.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/verdict/message.hpp"
#include "runtime/verdict/remedy_text.hpp"
#include "runtime/verdict/report.hpp"

namespace torch_arch_guard::run {
namespace {

struct PackageFiles {
  std::vector<Contents> code;
  bool links_torch = false;
};

PackageFiles read_files(const InstalledPackage& package) {
  PackageFiles files;
  for (const std::string& path : package.libraries) {
    // NVIDIA's libraries are slow to read, and decide nothing beside a package's own.
    if (is_cuda_library(name_of(path))) continue;
    const std::optional<doctor::SharedObject> object = doctor::read_shared_object(path);
    if (!object) continue;
    files.links_torch =
        files.links_torch ||
        (object->has_device_code ? doctor::links_torch(*object) : doctor::names_torch(*object));
    Inventory inventory;
    if (object->has_device_code) take_inventory(path, {}, inventory);
    if (!inventory.files.empty()) files.code.push_back(std::move(inventory.files.front()));
  }
  return files;
}

// As opposed to lying in a project's own directory.
bool is_installed(const Loading& loading) {
  const std::string own = directory_of(directory_of(loading.python)) + "/lib/";
  return is_in_installation(loading.library) || starts_with(loading.library, own);
}

// It names no archs, as `run` finds those by itself.
std::string fix_for(Remedy remedy, Setup setup, InstalledPackage package) {
  const std::string executable = setup.python.executable;
  setup.python = query_python(executable);
  setup.python.executable = executable;
  if (!setup.python.torch.empty()) setup.torch_cxx11_abi = torch_cxx11_abi(setup.python.torch);
  package.origin = origin_of(package);
  remedy.archs.clear();
  return fix_commands(remedy, setup, package);
}

Ruling ruling_on(const Verdict& verdict, const Setup& setup, const InstalledPackage& package) {
  Ruling ruling = {decide(verdict, "load")};
  if (ruling.refuse) ruling.report = to_json(verdict);
  const Remedy remedy = choose_remedy(verdict);
  if (remedy.action == Action::kRebuild && remedy.gpus_to_keep.empty()) {
    ruling.message =
        replaced(ruling.message, fix_text(remedy, verdict), fix_for(remedy, setup, package));
  }
  return ruling;
}

}  // namespace

std::map<std::string, Ruling> rule_before_loading(const Loading& loading) {
  const InstalledPackage installed = package_around(loading.library, loading.python_version);
  std::map<std::string, Ruling> rulings;
  for (const std::string& path : installed.libraries) rulings[path] = {};
  if (effective_policy(Policy::kError) == Policy::kOff) return rulings;
  Setup setup;
  setup.python.executable = loading.python;
  setup.machine = probe(Probe::kImport);
  if (setup.machine.devices.empty()) return rulings;

  const PackageFiles files = read_files(installed);
  if (!files.links_torch) {
    if (is_installed(loading) && !origin_of(installed).requires_torch) return rulings;
  } else if (!loading.torch.empty()) {
    setup.torch = read_libtorch(loading.torch);
  }
  std::vector<const Contents*> contents;
  contents.reserve(files.code.size());
  for (const Contents& file : files.code) contents.push_back(&file);
  const Package package = package_of(installed.name, contents);
  const Verdict verdict = judge(package, setup.cuda_torch(), setup.machine);
  if (verdict.problem == Problem::kNone) return rulings;

  const Ruling ruling = ruling_on(verdict, setup, installed);
  for (const Contents& file : files.code) {
    // Only the files that the verdict is about: a package's other parts may be all that is used.
    const Package alone = package_of(installed.name, {&file});
    if (judged_units(file).empty() ||
        judge(alone, setup.cuda_torch(), setup.machine).problem == Problem::kNone) {
      continue;
    }
    rulings[file.path] = ruling;
    rulings[file.path].checks_itself = doctor::checks_itself(file);
  }
  return rulings;
}

Ruling rule_after_failure(const Loading& loading) {
  if (effective_policy(Policy::kError) == Policy::kOff) return {};
  const doctor::Environment env =
      doctor::read_environment({loading.python, Strings{loading.library}});
  if (env.extensions.empty()) return {};
  InstalledPackage package = package_around(loading.library, loading.python_version);
  package.origin = origin_of(package);
  const std::optional<doctor::Finding> finding = check_links(env, env.extensions[0], package);
  if (!finding || finding->is_latent || finding->severity != Severity::kError) return {};
  const auto is_torchs = [](const doctor::Missing& one) { return is_torch_library(one.name); };
  const std::vector<doctor::Missing>& missing = env.extensions[0].files[0].missing_libraries;
  const bool is_for_another = finding->id != doctor::Id::kExtensionMissingLibrary ||
                              std::any_of(missing.begin(), missing.end(), is_torchs);
  if (!is_for_another) return {};
  return {{true, concat({finding->message, "\n  ", join(finding->evidence, "\n  "),
                         "\nFix: ", finding->fix})}};
}

}  // namespace torch_arch_guard::run
