#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/arch_plan/plan.hpp"
#include "common/toolchain/host_compiler.hpp"

namespace torch_arch_guard {

constexpr const char* kMachinesVariable = "TORCH_ARCH_GUARD_MACHINES";
constexpr const char* kOwnFlagsOrigin = "the project's nvcc flags";

/// What the person building says through variables. Every front end that plans reads them here.
struct BuildEnvironment {
  std::vector<Wish> wishes;   ///< TORCH_CUDA_ARCH_LIST, then CUDAARCHS
  std::string projects_list;  ///< a TORCH_CUDA_ARCH_LIST that was set beneath `run`
  std::string run_arch;       ///< the --arch of the `run` above, which wins over all lists
  bool has_list = false;      ///< TORCH_CUDA_ARCH_LIST is not empty now, whoever set it
  Strings machine_files;
  std::string torchs_nvcc;  ///< what torch's builder runs in place of its toolkit's; may be empty
  std::string nvcc_flags;   ///< those that nvcc adds by itself, and that no command line shows
  HostVariables hosts;
  // The rest is read only under `run`.
  Strings scripts_variables;      ///< the names of those that the build script reads
  std::string switch_for_cpu;     ///< the switch by which the user asks for no GPU code, if any
  bool is_for_elsewhere = false;  ///< the command makes a wheel, and does not install it
};

BuildEnvironment read_build_environment();
/// The files in a value of kMachinesVariable.
Strings split_machine_files(std::string_view list);

/// The lists that a front end has seen, besides those of the environment. Earlier ones win.
struct GivenLists {
  std::vector<Wish> options;  ///< on the person's command line
  std::vector<Wish> project;
  std::string own_flags;    ///< what the project's nvcc flags ask for
  bool is_foreign = false;  ///< the project never adopted us, so its lists are only inherited
};

/// Puts them all in the order of docs/cmake.md#which-archs.
Request rank_wishes(const GivenLists& given, const BuildEnvironment& environment);

/// Null if all are blank.
const Wish* winning_wish(const Request& request);

}  // namespace torch_arch_guard
