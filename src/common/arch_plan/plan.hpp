// This header plans a build: it chooses the archs and nvcc flags from the request, the machine, the
// toolkit and torch. It does no I/O.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/arch_plan/spec.hpp"
#include "common/toolchain/toolkit.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

/// RequestedArchs stores an arch list that the user, the environment or the project gave.
struct RequestedArchs {
  Rule rule = Rule::kUser;  ///< the kind of source that gave the list, which sets its precedence
  std::string origin;       ///< the name of the variable or option, for messages
  std::string spec;         ///< the list as it was written, in the syntax of `parse_spec`
};

/// Request stores everything that the user and the project have said about which archs to build.
struct Request {
  /// The arch lists by precedence; the first list that is not blank wins.
  std::vector<RequestedArchs> requested_archs;
  std::string min_arch;  ///< the project's MIN_ARCH as it was written; may be empty
  /// The archs that an unmodified project under `run` would build by itself. They were chosen for
  /// other GPUs, so they do not count as requested, but they hint at what the sources need.
  Images inherited = {};
  /// Whether an unmodified project chooses nvcc's flags itself, by replacing functions of
  /// torch.utils.cpp_extension or by giving single sources their own arch flags.
  bool steers_nvcc = false;
  /// The keywords `all` and `all-major`, if they are in the unmodified project's own arch list.
  std::vector<Keyword> inherited_keywords = {};
  /// Whether the build makes a wheel for other machines. If so, the `inherited` archs take
  /// precedence over the detected GPUs.
  bool is_for_elsewhere = false;
};

/// Plan stores the archs that a build compiles for, and why they were chosen.
struct Plan {
  Images images;  ///< the SASS and PTX to generate
  /// A map from each SASS arch that is compiled from an older arch's PTX to that older arch.
  std::map<Arch, Arch> compiled_via;
  Rule rule = Rule::kToolkit;  ///< the rule that chose the archs
  std::string why;  ///< the reason for the choice of archs, as the build summary prints it
  Strings notices;  ///< a line for each adjustment or problem, to show to the user
  /// The first notice which says that the build will not run on one of the machine's GPUs.
  std::string warning;
  bool only_for_these_gpus = false;  ///< whether the archs were taken from the machine's GPUs
  /// Whether the project's own arch flags are left unchanged; if so, `images` is used only if the
  /// project has no such flags.
  bool keeps = false;
};

/// Returns whether all the SASS in `images` is for archs with a suffix, such as 9.0a. Sources that
/// are built this way use instructions which the plain arch lacks.
bool is_arch_specific(const Images& images);

/// Chooses the archs to build. `torch` is null if the target does not link torch. Throws Error,
/// with the fix, if no useful build is possible.
Plan make_plan(const Request& request, const Machine& machine, const Toolkit& toolkit,
               const Libtorch* torch);

/// Restricts `plan` to sources that support only the archs in the arch list `spec`. The result has
/// no images if the sources support none of the archs in `plan`. An arch is never lowered: if
/// `plan` has 8.7, a source that supports 8.0 is compiled for 8.7.
Plan plan_for_sources(const Plan& plan, const std::string& spec, const Toolkit& toolkit);

/// Returns one -gencode flag for each image of the plan.
Strings gencode_flags(const Plan& plan);
/// Returns the flags, if any, that keep nvcc from compressing GPU code in a format that the
/// machine's driver cannot read.
Strings compression_flags(const Toolkit& toolkit, const Machine& machine);

}  // namespace torch_arch_guard
