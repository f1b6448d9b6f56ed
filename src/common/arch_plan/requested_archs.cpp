#include "common/arch_plan/requested_archs.hpp"

#include <utility>

#include "common/arch_plan/spec.hpp"
#include "common/arch_plan/switches.hpp"
#include "common/pyenv/packaging_tools.hpp"
#include "common/run_session/session.hpp"
#include "common/util/ancestors.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kListOrigin = "the environment's TORCH_CUDA_ARCH_LIST";

std::string text_of_variable(const char* name) { return os::environment(name).value_or(""); }

// Fills in the fields that exist only under `run`. They come from the variables that the build
// script reads, and from the command lines of this process's ancestors.
void read_under_run(BuildEnvironment& environment) {
  std::vector<Setting> settings = {{"FORCE_CUDA", text_of_variable("FORCE_CUDA")}};
  const std::string announced = text_of_variable(session::kSwitchesVariable);
  for (const std::string_view word : split(announced, " ")) {
    const std::string name(word.substr(0, word.find('=')));
    if (name == word) environment.scripts_variables.push_back(name);
    settings.push_back(
        {name, name == word ? text_of_variable(name.c_str()) : std::string(after(word, "="))});
  }
  std::vector<Strings> commands;
  for (const Ancestor& process : ancestors()) {
    if (name_of(process.command[0]) == "torch-arch-guard") break;
    commands.push_back(process.command);
  }
  // The nearest ancestor process is the build script or CMake, whose options may hold switches.
  for (const Setting& one : settings_in(commands.empty() ? Strings() : commands[0])) {
    settings.push_back(one);
  }
  environment.switch_for_cpu = switch_for_cpu(settings);
  environment.is_for_elsewhere = makes_wheel_for_elsewhere(commands);
}

// Moves an unmodified project's arch lists out of the requested lists and into `request.inherited`.
void inherit_projects_list(Request& request) {
  for (RequestedArchs& requested : request.requested_archs) {
    if (requested.rule != Rule::kProject) continue;
    try {
      const std::string list = std::exchange(requested.spec, "");
      const Spec spec = parse_spec(list, "");
      for (const Image& image : spec.images) insert(request.inherited, image);
      for (const Keyword keyword : {Keyword::kAll, Keyword::kAllMajor}) {
        if (spec.has(keyword)) request.inherited_keywords.push_back(keyword);
      }
    } catch (const Error&) {
      continue;  // A blank or malformed list gives no hint, so it is ignored.
    }
  }
}

}  // namespace

Strings split_machine_files(std::string_view list) {
  const std::vector<std::string_view> files = split(list, kOnWindows ? ";" : ";:");
  return {files.begin(), files.end()};
}

BuildEnvironment read_build_environment() {
  BuildEnvironment environment;
  std::string list = text_of_variable("TORCH_CUDA_ARCH_LIST");
  environment.has_list = !list.empty();
  if (!session::directory().empty()) {
    environment.run_arch = text_of_variable(session::kArchVariable);
    const std::string users = os::environment(session::kListVariable).value_or(list);
    if (list != users && list != text_of_variable(session::kAnswerVariable))
      environment.projects_list = list;
    list = users;
    read_under_run(environment);
  }
  environment.requested_archs = {
      {Rule::kEnvironment, kListOrigin, list},
      {Rule::kEnvironment, "the environment's CUDAARCHS", text_of_variable("CUDAARCHS")}};
  environment.machine_files = split_machine_files(text_of_variable(kMachinesVariable));
  environment.nvcc_flags =
      concat({text_of_variable("NVCC_PREPEND_FLAGS"), "\n", text_of_variable("NVCC_APPEND_FLAGS")});
  environment.torchs_nvcc = nvcc_named_for_torch();
  environment.hosts = read_host_variables();
  return environment;
}

Request rank_arch_lists(const GivenLists& given, const BuildEnvironment& environment) {
  Request request;
  std::vector<RequestedArchs>& requested_archs = request.requested_archs;
  const auto add = [&](const std::vector<RequestedArchs>& more) {
    requested_archs.insert(requested_archs.end(), more.begin(), more.end());
  };
  requested_archs.push_back({Rule::kUser, "--arch", environment.run_arch});
  add(given.options);
  const std::string& scripts_list = environment.projects_list;
  // If the project uses TorchArchGuard itself, a TORCH_CUDA_ARCH_LIST that its build script sets
  // counts as an environment variable, just as it would without `run`.
  if (!given.is_unmodified_project && !scripts_list.empty()) {
    requested_archs.push_back({Rule::kEnvironment, kListOrigin, scripts_list});
  }
  add(environment.requested_archs);
  add(given.project);
  // As in torch's builder, a project's nvcc flags override its TORCH_CUDA_ARCH_LIST.
  const bool takes_list = given.is_unmodified_project && given.own_flags.empty();
  requested_archs.push_back(
      {Rule::kProject, kOwnFlagsOrigin, takes_list ? scripts_list : given.own_flags});
  if (given.is_unmodified_project) inherit_projects_list(request);
  request.is_for_elsewhere = environment.is_for_elsewhere;
  return request;
}

const RequestedArchs* winning_arch_list(const Request& request) {
  for (const RequestedArchs& requested : request.requested_archs) {
    if (!trim(requested.spec, kArchSeparators).empty()) return &requested;
  }
  return nullptr;
}

}  // namespace torch_arch_guard
