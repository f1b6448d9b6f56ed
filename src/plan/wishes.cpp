#include "plan/wishes.hpp"

#include <utility>

#include "host/session.hpp"
#include "host/strings.hpp"
#include "plan/spec.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kListOrigin = "the environment's TORCH_CUDA_ARCH_LIST";

std::string text_of_variable(const char* name) { return os::environment(name).value_or(""); }

bool asks_for_cpu() {
  const std::string switches = "FORCE_CUDA " + text_of_variable(session::kSwitchesVariable);
  for (std::string_view name : split(switches, " ")) {
    const bool is_for_cpu = take_prefix(name, "!");
    if (parse_switch(text_of_variable(std::string(name).c_str())) == is_for_cpu) return true;
  }
  return false;
}

void inherit_projects_list(Request& request) {
  for (Wish& wish : request.wishes) {
    if (wish.rule != Rule::kProject) continue;
    try {
      const std::string list = std::exchange(wish.spec, "");
      for (const Image& image : parse_spec(list, "").images) insert(request.inherited, image);
    } catch (const Error&) {
      continue;  // a blank or malformed list hints at nothing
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
  if (!session::folder().empty()) {
    environment.run_arch = text_of_variable(session::kArchVariable);
    const std::string users = os::environment(session::kListVariable).value_or(list);
    if (list != users && list != text_of_variable(session::kAnswerVariable))
      environment.projects_list = list;
    list = users;
  }
  environment.wishes = {
      {Rule::kEnvironment, kListOrigin, list},
      {Rule::kEnvironment, "the environment's CUDAARCHS", text_of_variable("CUDAARCHS")}};
  environment.machine_files = split_machine_files(text_of_variable(kMachinesVariable));
  environment.nvcc_flags =
      concat({text_of_variable("NVCC_PREPEND_FLAGS"), "\n", text_of_variable("NVCC_APPEND_FLAGS")});
  environment.torchs_nvcc = nvcc_named_for_torch();
  environment.hosts = read_host_variables();
  environment.wants_cpu = asks_for_cpu();
  return environment;
}

Request rank_wishes(const GivenLists& given, const BuildEnvironment& environment) {
  Request request;
  std::vector<Wish>& wishes = request.wishes;
  const auto add = [&](const std::vector<Wish>& more) {
    wishes.insert(wishes.end(), more.begin(), more.end());
  };
  wishes.push_back({Rule::kUser, "--arch", environment.run_arch});
  add(given.options);
  const std::string& beneath_run = environment.projects_list;
  // For those who adopted us, it counts as it would without `run`.
  if (!given.is_foreign && !beneath_run.empty()) {
    wishes.push_back({Rule::kEnvironment, kListOrigin, beneath_run});
  }
  add(environment.wishes);
  add(given.project);
  // As in torch, flags win over the list.
  const bool takes_list = given.is_foreign && given.own_flags.empty();
  wishes.push_back({Rule::kProject, kOwnFlagsOrigin, takes_list ? beneath_run : given.own_flags});
  if (given.is_foreign) inherit_projects_list(request);
  return request;
}

const Wish* winning_wish(const Request& request) {
  for (const Wish& wish : request.wishes) {
    if (!trim(wish.spec, kArchSeparators).empty()) return &wish;
  }
  return nullptr;
}

}  // namespace torch_arch_guard
