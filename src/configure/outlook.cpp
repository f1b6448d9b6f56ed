#include "configure/outlook.hpp"

#include "configure/isolation.hpp"
#include "configure/working_toolkit.hpp"
#include "host/commands.hpp"
#include "host/python_environment.hpp"
#include "plan/check_torch.hpp"
#include "plan/install_toolkit.hpp"
#include "runtime/verdict/remedy.hpp"

namespace torch_arch_guard {
namespace {

// Empty unless the toolkit for this torch is what is missing, and a command installs it.
std::string how_to_install(const SurveyRequest& request, const Machine& machine,
                           const std::string& nvcc, const Libtorch& torch) {
  try {
    check_libtorch(request.caller.archs, machine, torch);
  } catch (const Error&) {
    return "";
  }
  if (!torch.cuda) return "";
  const Version wanted = toolkit_release_for(machine, *torch.cuda);
  const Version offered = installable_release_for(machine, *torch.cuda);
  const Version present = nvcc.empty() ? Version{} : query_toolkit(nvcc).version;
  if (present == wanted || present == offered) return "";
  const std::string target = target_python(request.python, request.caller.sites);
  const PythonEnvironment python =
      query_python(target.empty() ? request.python : target, Variables::kIgnored);
  const std::string command = toolkit_command(offered, &python);
  if (command.empty()) return "";
  return concat({"\nThis installs CUDA ", to_string(offered),
                 offered == wanted ? "" : ", which serves too,",
                 " where run finds it:", command_line({command})});
}

}  // namespace

Outlook look_ahead(const SurveyRequest& request, const Machine& machine, const std::string& nvcc,
                   const std::string& no_compiler, const Libtorch& torch) {
  Caller caller = request.caller;
  caller.nvcc = nvcc;
  Outlook outlook;
  outlook.wants_cpu = caller.environment.wants_cpu;
  outlook.wants_gpu_code = !outlook.wants_cpu && !torch.cpu_only() &&
                           (!machine.devices.empty() || !caller.environment.run_arch.empty());
  try {
    const Toolkit toolkit = working_toolkit(caller, machine, no_compiler, &torch);
    const Plan plan = make_plan(caller.archs, machine, toolkit, &torch);
    const bool is_for_gpus =
        plan.only_for_these_gpus && (plan.rule == Rule::kDetected || plan.keeps);
    for (const Arch gpu : is_for_gpus ? machine.capabilities() : std::vector<Arch>()) {
      outlook.gpus.push_back(to_string(gpu));
    }
    for (const Image& image : is_for_gpus ? Images() : plan.images) {
      const std::string gpu = to_string(image.arch.plain());
      if (outlook.gpus.empty() || outlook.gpus.back() != gpu) outlook.gpus.push_back(gpu);
    }
    outlook.gpus_are_here = is_for_gpus && !machine.simulated && !machine.from_files;
    outlook.arch_list = torch_arch_list(plan.images);
    outlook.keeps = plan.keeps;
    // Where the variable itself says "keep", it holds no list that torch could read.
    outlook.keeps_list = plan.keeps && (plan.rule != Rule::kEnvironment ||
                                        !caller.environment.projects_list.empty());
  } catch (const Error& error) {
    outlook.obstacle = error.what();
    if (no_compiler.empty()) outlook.obstacle += how_to_install(request, machine, nvcc, torch);
  }
  return outlook;
}

}  // namespace torch_arch_guard
