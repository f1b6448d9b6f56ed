#include "plan/wishes.hpp"

#include "host/session.hpp"
#include "host/strings.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

BuildEnvironment read_build_environment() {
  const auto value = [](const char* name) { return os::environment(name).value_or(""); };
  BuildEnvironment environment;
  std::string list = value("TORCH_CUDA_ARCH_LIST");
  if (!session::folder().empty()) {
    environment.run_arch = value(session::kArchVariable);
    const std::string users = os::environment(session::kListVariable).value_or(list);
    if (list != users && list != value(session::kAnswerVariable)) environment.projects_list = list;
    list = users;
  }
  environment.wishes = {{Rule::kEnvironment, "the environment's TORCH_CUDA_ARCH_LIST", list},
                        {Rule::kEnvironment, "the environment's CUDAARCHS", value("CUDAARCHS")}};
  const std::string machines = value(kMachinesVariable);
  for (const std::string_view file : split(machines, kOnWindows ? ";" : ";:")) {
    environment.machine_files.emplace_back(file);
  }
  environment.nvcc_flags = concat({value("NVCC_PREPEND_FLAGS"), "\n", value("NVCC_APPEND_FLAGS")});
  environment.nvcc_host = value("NVCC_CCBIN");
  environment.wants_cpu = is_one_of(lowercase(value("FORCE_CUDA")), {"0", "false", "off", "no"});
  return environment;
}

const Wish* winning_wish(const Request& request) {
  for (const Wish& wish : request.wishes) {
    if (!trim(wish.spec, " \t\r\n;,\"'").empty()) return &wish;
  }
  return nullptr;
}

}  // namespace torch_arch_guard
