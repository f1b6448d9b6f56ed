#pragma once

#include "helper/configure/linked_files.hpp"
#include "helper/configure/request.hpp"

/// All that a front end must do to build one target. No I/O.
namespace torch_arch_guard {

constexpr const char* kRocmNotice =
    "this torch is built for ROCm, so nothing is planned or guarded";

/// What files and tools say about a request.
struct TargetFacts {
  std::optional<Libtorch> torch;  ///< if it is linked
  std::optional<bool> cxx11_abi;
  std::optional<Toolkit> toolkit;  ///< if the target `needs_toolkit`
  Version isa;
  LinkedCode linked;
};

struct SourceSettings {
  bool built = true;  ///< false in a group that is left out
  Strings flags;      ///< they follow those that the whole target has
};

struct BuildSettings {
  std::optional<Manifest> manifest;     ///< none with a ROCm torch, for which nothing is planned
  std::vector<SourceSettings> sources;  ///< in the request's order
  Strings definitions;                  ///< for every source
  Strings public_definitions;           ///< for the users of the target too
  std::string limited_api;   ///< the value of Py_LIMITED_API for the generated sources, if any
  Strings hook_definitions;  ///< for all that is linked in; empty unless the import is guarded
  Strings cuda_flags;        ///< for every CUDA source, in place of the project's own
  Strings device_link_flags;
  Strings adopted_flags;  ///< for linked libraries that get this plan
  Strings adopted_definitions;
  Strings generated;  ///< names of sources in the request's directory
  Strings generated_flags;
  Strings nvidia_files;  ///< whose fatbins the check after linking passes over
  Strings watched;       ///< files whose change calls for a new recipe
  Strings setting;       ///< lines about the machine and the tools
  Strings summary;
  Strings warnings;
  std::string overruled;  ///< the one of those that an installer must not hide
  std::string if_compiling_fails;
  bool links_torch = false;
  bool keeps = false;    ///< all of the project's arch flags stay
  bool is_open = false;  ///< the manifest follows the linked file
  Strings adaptations;   ///< for the summary of `run`
};

bool needs_toolkit(const TargetRequest& request);
/// Throws Error, with the fix, where no useful build is possible.
BuildSettings make_build_settings(const TargetRequest& request, const TargetFacts& facts);

}  // namespace torch_arch_guard
