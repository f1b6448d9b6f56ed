#pragma once

#include "configure/request.hpp"

namespace torch_arch_guard {

/// The plan as far as it is known before a foreign project has described any target. It answers
/// what the project asks about the GPU.
struct Outlook {
  Strings gpus;                 ///< the capabilities that it serves, lowest first
  std::string arch_list;        ///< as torch's own builder takes it
  bool gpus_are_here = false;   ///< they are the real ones, so the real answers will do
  bool wants_cpu = false;       ///< the person asked for a build without GPU code
  bool wants_gpu_code = false;  ///< they did not, and there is a GPU or they named one
  bool keeps = false;
  bool keeps_list = false;  ///< TORCH_CUDA_ARCH_LIST is to stay as it is
  std::string obstacle;     ///< why there is no plan, with the fix
};

/// `nvcc` and `no_compiler` are the survey's.
Outlook look_ahead(const SurveyRequest& request, const Machine& machine, const std::string& nvcc,
                   const std::string& no_compiler, const Libtorch& torch);

}  // namespace torch_arch_guard
