#pragma once

#include "helper/configure/detection.hpp"

namespace torch_arch_guard {

/// The plan as far as it is known before a foreign project has described any target. It answers
/// what the project asks about the GPU.
struct PreliminaryPlan {
  Strings gpus;  ///< the capabilities that it serves, lowest first
  /// The user named them, and they are not simply this machine's, so the script is told of them.
  bool simulates_gpus = false;
  bool gpus_are_here = false;  ///< they are the real ones, even if torch cannot use them yet
  std::string list_to_export;  ///< for TORCH_CUDA_ARCH_LIST; empty if that is to stay as it is
  /// Both as CMake spells them. The planned ones replace a list with any that nvcc does not know.
  Strings known_architectures;
  Strings planned_architectures;
  bool keeps = false;
  bool is_for_elsewhere =
      false;                    ///< the project's own archs count, as the wheel leaves this machine
  Strings switches_to_turn_on;  ///< the script's variables that ask for GPU code, or for a build
  std::string switch_for_cpu;   ///< by which the user asked for a build without GPU code, if any
  bool expects_kernels = false;  ///< they did not, and the project's directory has CUDA sources
  std::string error;             ///< why there is no plan, with the fix
  std::string refusal;  ///< the same with a way out, if even a build for the CPU must stop for it
  std::string if_no_gpu_code;  ///< what follows the project's name if it then builds no kernels

  /// Returns whether there is a plan, and the user has not asked for a build without GPU code.
  bool is_for_gpu() const { return !gpus.empty() && switch_for_cpu.empty(); }
};

/// Plans for the project as a whole. `detection` must have found a torch that is not for ROCm.
PreliminaryPlan make_preliminary_plan(const DetectionRequest& request, const Detection& detection);

}  // namespace torch_arch_guard
