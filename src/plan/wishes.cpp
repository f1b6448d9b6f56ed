#include "plan/wishes.hpp"

#include "runtime/support/os.hpp"

namespace torch_arch_guard {

std::vector<Wish> wishes_from_environment() {
  std::vector<Wish> wishes;
  for (const char* name : {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"}) {
    wishes.push_back({Rule::kEnvironment, concat({"the environment's ", name}),
                      os::environment(name).value_or("")});
  }
  return wishes;
}

}  // namespace torch_arch_guard
