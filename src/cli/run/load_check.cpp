#include "cli/run/load_check.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "cli/doctor/checks/checks.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "common/toolchain/torch_libraries.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/machine/deadline.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/verdict/remedy_text.hpp"
#include "runtime/verdict/report.hpp"

namespace torch_arch_guard::run {
namespace {

InstalledPackage package_to_check(const LoadRequest& request) {
  if (!request.is_explicit) return package_around(request.target, request.python_version);
  PythonEnvironment python;
  python.executable = request.python;
  python.version = request.python_version;
  InstalledPackage package = named_package(python, request.target);
  if (package.directory == request.torch) package.libraries.clear();
  return package;
}

// Reads the GPU code of a package's libraries. doctor's reader is not used, because it also
// resolves every symbol, which would slow down each import.
doctor::Extension read_gpu_code(const InstalledPackage& package, bool is_explicit) {
  doctor::Extension extension = {package};
  for (const std::string& path : package.libraries) {
    // NVIDIA's libraries are slow to read, and a package's own files decide its status anyway.
    if (!is_explicit && is_cuda_library(name_of(path))) continue;
    const std::optional<doctor::SharedObject> object = doctor::read_shared_object(path);
    if (!is_explicit && !object) continue;
    doctor::ExtensionFile& file = extension.files.emplace_back();
    file.path = path;
    file.code.path = path;
    const bool may_have_code = !object || object->has_device_code;
    if (may_have_code) doctor::read_code(file);
    if (!object) continue;
    file.links_torch =
        is_explicit || may_have_code ? doctor::links_torch(*object) : doctor::names_torch(*object);
    file.checks_itself = doctor::checks_itself(file.code);
  }
  extension.code = doctor::code_in(extension);
  return extension;
}

// Returns whether the target is an installed package that neither links nor requires torch. `run`
// does not check such packages, although it checks every library in a project's own directory.
bool is_unrelated_to_torch(const LoadRequest& request, const doctor::Extension& extension) {
  const std::string libraries = directory_of(directory_of(request.python)) + "/lib/";
  const bool is_installed =
      is_in_installation(request.target) || starts_with(request.target, libraries);
  return !extension.links_torch() && is_installed && !origin_of(extension).requires_torch;
}

// Replaces the guard's advice to rebuild with a `run` command, which finds the archs by itself.
void advise_rebuilding_under_run(const Verdict& verdict, Setup setup, InstalledPackage package,
                                 std::string& message) {
  Remedy remedy = choose_remedy(verdict);
  if (remedy.action != Action::kRebuild || !remedy.gpus_to_keep.empty()) return;
  const std::string guard_fix = fix_text(remedy, verdict);
  const std::string executable = setup.python.executable;
  setup.python = query_python(executable);
  setup.python.executable = executable;
  if (!setup.python.torch.empty()) setup.torch_cxx11_abi = torch_cxx11_abi(setup.python.torch);
  package.origin = origin_of(package);
  remedy.archs.clear();
  message = replaced(message, guard_fix, fix_commands(remedy, setup, package));
}

// Lists in `decision` the files that have a problem of their own, as only those are refused. A
// program may use just the parts of a package that work, and must not be stopped by the other
// parts.
void narrow_to_faulty_files(const doctor::Environment& env, const doctor::Extension& extension,
                            LoadDecision& decision) {
  const Libtorch* torch = extension.links_torch() ? env.cuda_torch() : nullptr;
  for (const doctor::ExtensionFile& file : extension.files) {
    const Package alone = package_of(extension.name, {&file.code});
    const bool has_problem = !judged_units(file.code).empty() &&
                             judge(alone, torch, env.machine).problem != Problem::kNone;
    if (!has_problem && file.damage.empty()) continue;
    decision.affected.push_back(file.path);
    if (file.checks_itself) decision.checking_themselves.push_back(file.path);
  }
}

}  // namespace

LoadDecision check_before_loading(const LoadRequest& request) {
  const InstalledPackage package = package_to_check(request);
  LoadDecision decision;
  decision.libraries = package.libraries;
  const bool is_hook = !request.is_explicit;
  if (is_hook && effective_policy(Policy::kError) == Policy::kOff) return decision;

  doctor::Environment env;
  env.python.executable = request.python;
  try {
    env.machine = probe(is_hook ? Probe::kImport : Probe::kTool);
  } catch (const DriverTimeout& error) {
    env.health.no_answer = error.what();
    decision.driver_hangs = true;
  }
  if (is_hook && env.machine.devices.empty() && !decision.driver_hangs) return decision;

  const doctor::Extension extension = read_gpu_code(package, request.is_explicit);
  if (is_hook && is_unrelated_to_torch(request, extension)) return decision;
  decision.links_torch = extension.links_torch();
  if (decision.links_torch && !request.torch.empty()) env.torch = read_libtorch(request.torch);
  static_cast<doctor::ModuleDecision&>(decision) = decide_module(env, extension);
  if (decision.message.empty()) return decision;

  const Verdict verdict = judge_extension(env, extension);
  if (decision.refuse) decision.report = to_json(verdict);
  if (is_hook && decision.driver_hangs) {
    decision.affected = {request.target};
  } else if (is_hook) {
    advise_rebuilding_under_run(verdict, env, package, decision.message);
    narrow_to_faulty_files(env, extension, decision);
  }
  return decision;
}

LoadDecision explain_load_failure(const LoadRequest& request) {
  if (effective_policy(Policy::kError) == Policy::kOff) return {};
  const doctor::Environment env =
      doctor::read_environment({request.python, Strings{request.target}});
  if (env.extensions.empty()) return {};
  InstalledPackage package = package_around(request.target, request.python_version);
  package.origin = origin_of(package);
  const std::optional<doctor::Finding> finding = check_links(env, env.extensions[0], package);
  if (!finding || finding->is_tentative || finding->severity != Severity::kError) return {};

  const auto is_part_of_torch = [](const doctor::Missing& library) {
    return is_torch_library(library.name);
  };
  const std::vector<doctor::Missing>& missing = env.extensions[0].files[0].missing_libraries;
  const bool is_for_another_torch = finding->id != doctor::Id::kExtensionMissingLibrary ||
                                    std::any_of(missing.begin(), missing.end(), is_part_of_torch);
  if (!is_for_another_torch) return {};
  LoadDecision decision;
  decision.refuse = true;
  decision.message =
      concat({finding->message, "\n  ", join(finding->evidence, "\n  "), "\nFix: ", finding->fix});
  return decision;
}

}  // namespace torch_arch_guard::run
