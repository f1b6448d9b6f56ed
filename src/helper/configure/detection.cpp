#include "helper/configure/detection.hpp"

#include <algorithm>

#include "common/machine_files/machine_file.hpp"
#include "common/run_session/session.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "helper/configure/compilers.hpp"
#include "helper/configure/cuda_headers.hpp"
#include "helper/configure/runtime_flags.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

Strings machine_files_of(const SurveyRequest& request) {
  const auto placed = [&](const std::string& file) {
    if (request.source_directory.empty()) return file;
    return os::to_text(
        (os::to_path(request.source_directory) / os::to_path(file)).lexically_normal());
  };
  Strings files;
  for (const std::string& item : request.machine_files) {
    // An item of CMake's list may be a whole list as the environment spells it.
    files =
        followed_by(files, os::exists(placed(item)) ? Strings{item} : split_machine_files(item));
  }
  if (files.empty()) files = request.caller.environment.machine_files;
  for (std::string& file : files) file = placed(file);
  return files;
}

std::string home_for(const Caller& caller, const std::string& nvcc) {
  const std::string home = nvcc.empty() ? "" : home_of(nvcc);
  const bool is_unknown = caller.is_given_nvcc() && !has_cudas_headers(home);
  return is_unknown ? os::environment("CUDA_HOME").value_or("") : home;
}

void describe_torch(const std::string& root, const Libtorch& torch, Survey& survey) {
  if (const std::optional<bool> abi = torch_cxx11_abi(root)) {
    survey.torch_definitions = {concat({"_GLIBCXX_USE_CXX11_ABI=", *abi ? "1" : "0"})};
  }
  survey.torch_rocm = torch.rocm;
  survey.torch_standard = std::max(17, torch_cxx_standard(root));
  survey.torch_python = torch_python_library(root);
  survey.torch_python_definitions = torch_pybind11_definitions(root);
}

}  // namespace

Survey run_survey(const SurveyRequest& request) {
  const Caller& caller = request.caller;
  Survey survey;
  survey.machine_files = machine_files_of(request);
  if (!survey.machine_files.empty()) {
    survey.machine = read_machine_files(survey.machine_files, kMachinesVariable);
  } else if (!request.cross || gpus_are_simulated()) {
    try {
      survey.machine = probe(Probe::kTool);
    } catch (const NoAnswer& error) {
      survey.no_answer = error.what();
    }
  }
  // `run` has given the build the right torch, or said why not.
  if (session::directory().empty()) {
    survey.isolation = examine_isolation(request.caller.python, caller.sites, caller.torch);
  }
  survey.runtime_flags = runtime_flags(caller);
  survey.runtime_link_flags = runtime_link_flags(caller);

  std::optional<Libtorch> torch;
  if (!caller.torch.empty()) {
    torch = read_libtorch(caller.torch);
    describe_torch(caller.torch, *torch, survey);
  }
  const bool chooses = request.choose && !survey.torch_rocm;
  try {
    if (chooses) {
      const Compilers chosen = choose_compilers(request, survey.machine, torch ? &*torch : nullptr);
      survey.nvcc = chosen.nvcc;
      survey.home = home_for(caller, chosen.nvcc);
      survey.host = chosen.host;
      survey.cxx = chosen.cxx;
    }
  } catch (const Error& error) {
    survey.no_compiler = error.what();  // only a target with CUDA sources minds
  }
  survey.toolkit_includes = toolkit_includes(survey.home);
  if (!torch) return survey;
  survey.torch_wheel_includes =
      wheel_includes(caller.torch, *torch, survey.nvcc.empty() ? caller.nvcc : survey.nvcc);
  // Under `run`, an author's CMake project must end up with GPU code too.
  if (!survey.torch_rocm &&
      (caller.is_foreign || (caller.is_cmake && !session::directory().empty()))) {
    const std::string& nvcc = chooses ? survey.nvcc : caller.nvcc;
    survey.outlook = look_ahead(request, survey.machine, nvcc, survey.no_compiler, *torch);
  }
  return survey;
}

}  // namespace torch_arch_guard
