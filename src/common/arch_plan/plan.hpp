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

/// From a request, a machine, a toolkit and a torch to exact compiler flags. No I/O.
namespace torch_arch_guard {

/// An arch list that somebody gave.
struct Wish {
  Rule rule = Rule::kUser;
  std::string origin;  ///< the variable or option, for messages
  std::string spec;
};

struct Request {
  std::vector<Wish> wishes;  ///< the first that is not blank wins
  std::string min_arch;
  /// Under `run`, what a project that never adopted us would build. That is no wish, as it was
  /// written for other GPUs, but it hints at what the sources need.
  Images inherited = {};
  bool steers_nvcc = false;  ///< that project gives sources their flags in a way of its own
  std::vector<Keyword> inherited_keywords = {};  ///< its `all` or `all-major`
  /// The result is a wheel for other machines, so what the project would build does count.
  bool is_for_elsewhere = false;
};

struct Plan {
  Images images;
  std::map<Arch, Arch> compiled_via;
  Rule rule = Rule::kToolkit;
  std::string why;
  Strings notices;
  std::string warning;  ///< the first of the notices that a GPU here is left without code
  bool only_for_these_gpus = false;
  bool keeps = false;  ///< the project's own flags stay; `images` is for one that has none
};

/// Whether all of its SASS is like 9.0a, for sources that use instructions which 9.0 lacks.
bool is_arch_specific(const Images& images);

/// Throws Error, with the fix, where no useful build is possible. `torch` is null if not linked.
Plan make_plan(const Request& request, const Machine& machine, const Toolkit& toolkit,
               const Libtorch* torch);

/// The plan for sources that only support the archs in `spec`. Empty if no planned GPU is among
/// them. Code is never lowered: a source for 8.0 is compiled for a planned 8.7 as 8.7.
Plan plan_for_sources(const Plan& plan, const std::string& spec, const Toolkit& toolkit);

Strings gencode_flags(const Plan& plan);
/// Flags that keep nvcc from compressing images in a way that this driver cannot read.
Strings compression_flags(const Toolkit& toolkit, const Machine& machine);

}  // namespace torch_arch_guard
