#include "plan/wishes.hpp"

#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

BuildEnvironment read_build_environment() {
  const auto value = [](const char* name) { return os::environment(name).value_or(""); };
  BuildEnvironment environment;
  for (const char* name : {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"}) {
    environment.wishes.push_back(
        {Rule::kEnvironment, concat({"the environment's ", name}), value(name)});
  }
  const std::string machines = value(kMachinesVariable);
  for (const std::string_view file : split(machines, kOnWindows ? ";" : ";:")) {
    environment.machine_files.emplace_back(file);
  }
  environment.nvcc_flags = concat({value("NVCC_PREPEND_FLAGS"), "\n", value("NVCC_APPEND_FLAGS")});
  environment.nvcc_host = value("NVCC_CCBIN");
  return environment;
}

const Wish* winning_wish(const Request& request) {
  for (const Wish& wish : request.wishes) {
    if (!trim(wish.spec, " \t\r\n;,\"'").empty()) return &wish;
  }
  return nullptr;
}

}  // namespace torch_arch_guard
