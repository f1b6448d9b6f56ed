#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/package/rebuilder.hpp"
#include "runtime/verdict/code.hpp"

/// Whether a package runs on a machine, beside a libtorch. The import guard, `check`, `doctor`,
/// `pick` and `load` all ask here. No I/O.
namespace torch_arch_guard {

/// Files that are built and installed together. A guarded module is a package of one.
struct Package {
  std::string name;
  std::vector<Code> files = {};
  Images archs = {};  ///< the list that it was built with
  std::optional<Arch> min_arch = {};
  bool cpu_only = false;  ///< its manifest says that it was built without its CUDA sources
  Policy policy = Policy::kError;
  std::optional<Rebuilder> rebuilder = {};
};

Package package_of(const Manifest& manifest);

/// How a package does on one GPU, best first.
enum class Standing : std::uint8_t {
  kNoKernels,
  kNative,
  kPartial,  ///< what cannot run is meant for other GPUs, or may never be called
  kJit,
  kStalePart,  ///< beside files that run, one was built only for older GPUs
  kFails,
};

struct DeviceVerdict {
  const Device* device = nullptr;  ///< in the verdict's machine
  Arch gpu;
  Standing standing = Standing::kNoKernels;
  Outcome module = {Fit::kNative};  ///< what a standing of kJit or worse is due to
  Outcome torch = {Fit::kNative};   ///< native where there is nothing to judge

  bool runs() const { return standing != Standing::kFails && torch.runs(); }
};

enum class Problem : std::uint8_t {
  kNone,
  kJit,
  kStalePart,
  kSomeGpusUnserved,
  kNoGpuServed,
  kDriverTooOldForTorch,
  kCpuOnlyBuild,
};

enum class Severity : std::uint8_t { kOk, kWarning, kError };
constexpr std::string_view kSeverityNames[] = {"ok", "warning", "error"};

/// It refers to what was judged, and must not outlive that.
struct Verdict {
  const Package& package;
  const Libtorch* torch;
  const Machine& machine;
  std::vector<DeviceVerdict> devices = {};  ///< the visible ones that could be read
  Problem problem = Problem::kNone;
  Severity severity = Severity::kOk;  ///< before the policy is applied; an error only when sure

  /// Also where an import goes on, for the CPU's sake, under a driver that is too old for torch.
  bool surely_fails() const {
    return severity == Severity::kError || problem == Problem::kDriverTooOldForTorch;
  }
};

/// `torch` is null if the package does not use it.
Verdict judge(const Package& package, const Libtorch* torch, const Machine& machine);
Verdict judge(Package&&, const Libtorch*, const Machine&) = delete;
Verdict judge(const Package&, const Libtorch*, Machine&&) = delete;

/// A libtorch alone is a package with no code of its own.
inline Verdict judge(const Libtorch& torch, const Machine& machine) {
  static const Package nothing = {"torch"};
  return judge(nothing, &torch, machine);
}

Outcome outcome(const Libtorch& torch, Arch gpu, DriverMode driver);

/// Whether one of a module's source groups is known to run on a GPU.
bool group_runs(const Code& code, const Part& group, Arch gpu, const Machine& machine);

}  // namespace torch_arch_guard
