#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/toolchain/host_compiler.hpp"
#include "common/toolchain/toolkit.hpp"
#include "runtime/verdict/remedy.hpp"

/// What a build of an extension would use, started from this shell.
namespace torch_arch_guard::doctor {

/// A variable that leads to a CUDA toolkit.
struct ToolkitPointer {
  std::string variable;
  std::string directory;
  Version version;
  std::string home = {};  ///< what CUDA_HOME would be for it
};

/// An assembler that Triton brings, or that its variable names.
struct Ptxas {
  std::string path;
  Version version;
};

struct BuildTools {
  std::optional<Toolkit> toolkit;
  bool is_named_for_torch = false;       ///< PYTORCH_NVCC names the toolkit's nvcc
  Strings variables_over_home;           ///< those set that would win over a new CUDA_HOME
  std::string broken_nvcc;               ///< the nvcc that would be used, if it does not work
  std::string stale_home;                ///< CUDA_HOME, if there is no such directory
  std::vector<ToolkitPointer> pointers;  ///< CUDA_HOME's, PATH's first, then LD_LIBRARY_PATH's
  std::optional<HostCompiler> compiler;  ///< of several that builds use, one that is too new
  std::string compiler_variable;         ///< that names it; empty for nvcc's default
  std::optional<HostCompiler> accepted_compiler;  ///< only looked for if `compiler` is rejected
  std::string compile_errors;  ///< what nvcc printed, if it failed on an empty kernel
  std::optional<Ptxas> triton_ptxas;
  std::optional<Ptxas> triton_blackwell_ptxas;  ///< takes its place from kFirstBlackwell on
  std::string arch_list;                        ///< TORCH_CUDA_ARCH_LIST

  std::optional<Nvcc> nvcc() const {
    return toolkit ? std::optional<Nvcc>(*toolkit) : std::nullopt;
  }
};

/// `torch` is its directory; empty if there is none.
BuildTools find_build_tools(const Strings& site_packages, const std::string& torch);

}  // namespace torch_arch_guard::doctor
