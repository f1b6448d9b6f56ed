#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace torch_arch_guard {

constexpr const char* kMachinesVariable = "TORCH_ARCH_GUARD_MACHINES";

/// What the person building says through variables. Every front end that plans reads them here.
struct BuildEnvironment {
  std::vector<Wish> wishes;   ///< TORCH_CUDA_ARCH_LIST, then CUDAARCHS
  std::string projects_list;  ///< a TORCH_CUDA_ARCH_LIST that was set beneath `run`
  std::string run_arch;       ///< the --arch of the `run` above, which wins over all lists
  Strings machine_files;
  std::string nvcc_flags;  ///< those that nvcc adds by itself, and that no command line shows
  std::string nvcc_host;   ///< the same for its host compiler
  bool wants_cpu = false;  ///< FORCE_CUDA is off
};

BuildEnvironment read_build_environment();

/// Null if all are blank.
const Wish* winning_wish(const Request& request);

}  // namespace torch_arch_guard
