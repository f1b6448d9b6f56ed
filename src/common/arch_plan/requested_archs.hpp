// This header collects the arch lists that the user, the environment and the project give, and
// orders them by precedence.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/arch_plan/plan.hpp"
#include "common/toolchain/host_compiler.hpp"

namespace torch_arch_guard {

constexpr const char* kMachinesVariable = "TORCH_ARCH_GUARD_MACHINES";
constexpr const char* kOwnFlagsOrigin = "the project's nvcc flags";

/// BuildEnvironment stores the build settings that come from environment variables. Every build
/// front end reads them through `read_build_environment`.
struct BuildEnvironment {
  std::vector<RequestedArchs>
      requested_archs;        ///< the lists in TORCH_CUDA_ARCH_LIST and then CUDAARCHS
  std::string projects_list;  ///< a TORCH_CUDA_ARCH_LIST that a build script set under `run`
  /// The --arch option of the enclosing `run`, which overrides every other list.
  std::string run_arch;
  bool has_list = false;  ///< whether TORCH_CUDA_ARCH_LIST is non-empty now, whoever set it
  Strings machine_files;  ///< the paths in TORCH_ARCH_GUARD_MACHINES
  /// The nvcc that PYTORCH_NVCC makes torch.utils.cpp_extension run; empty if there is none.
  std::string torchs_nvcc;
  /// NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS, which nvcc applies although no command line shows
  /// them.
  std::string nvcc_flags;
  HostVariables hosts;  ///< the variables that choose the host compiler
  // The remaining fields are set only under `run`.
  Strings scripts_variables;  ///< the names of the switch variables that the build script reads
  /// The variable or option by which the user asks for a CPU-only build; empty if there is none.
  std::string switch_for_cpu;
  bool is_for_elsewhere = false;  ///< whether the command makes a wheel without installing it
};

BuildEnvironment read_build_environment();
/// Splits a value of TORCH_ARCH_GUARD_MACHINES into paths.
Strings split_machine_files(std::string_view list);

/// GivenLists stores the arch lists that a build front end found outside the environment. Earlier
/// lists take precedence over later ones.
struct GivenLists {
  std::vector<RequestedArchs> options;  ///< the lists on the user's command line
  std::vector<RequestedArchs> project;  ///< the lists in the project's build files
  std::string own_flags;                ///< the arch list that the project's nvcc flags ask for
  /// Whether this is an unmodified project under `run`, whose lists are hints and not requests.
  bool is_unmodified_project = false;
};

/// Returns a request with the given lists and the environment's lists, in order of precedence.
Request rank_arch_lists(const GivenLists& given, const BuildEnvironment& environment);

/// Returns the first arch list of the request that is not blank, or null if all are blank.
const RequestedArchs* winning_arch_list(const Request& request);

}  // namespace torch_arch_guard
