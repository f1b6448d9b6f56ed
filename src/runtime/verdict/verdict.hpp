// This file computes the verdict: whether a package, together with its libtorch, runs on a machine.
// The import guard, `check`, `doctor`, `pick` and `load` all use it. It does no I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/package/rebuilder.hpp"
#include "runtime/verdict/code.hpp"

namespace torch_arch_guard {

/// Package stores the device code of files that are built and installed together. The import guard
/// treats its module as a package of one file.
struct Package {
  std::string name;
  std::vector<Code> files = {};
  Images archs = {};  ///< the arch list that the package was built with
  std::optional<Arch> min_arch = {};
  bool cpu_only = false;  ///< whether its manifest says that it was built without its CUDA sources
  Policy policy = Policy::kError;
  std::optional<Rebuilder> rebuilder = {};
};

/// Returns the one-file package that a module's manifest describes.
Package package_of(const Manifest& manifest);

/// PackageFit says how well a package runs on one GPU. The values are ordered from best to worst.
enum class PackageFit : std::uint8_t {
  kNoKernels,
  kNative,
  kPartial,  ///< some code cannot run, but it is meant for other GPUs or may never be called
  kJit,
  kStalePart,  ///< some files run, but another was built only for older GPUs
  kFails,
};

/// DeviceVerdict stores how a package and its libtorch run on one GPU.
struct DeviceVerdict {
  const Device* device = nullptr;  ///< points into the verdict's machine
  Arch gpu;
  PackageFit package_fit = PackageFit::kNoKernels;
  /// The outcome that explains a `package_fit` of kJit or worse.
  Outcome module = {Fit::kNative};
  /// The outcome for libtorch; Fit::kNative if there is no libtorch code to check.
  Outcome torch = {Fit::kNative};

  bool runs() const { return package_fit != PackageFit::kFails && torch.runs(); }
};

/// Problem names the main thing that is wrong in a verdict.
enum class Problem : std::uint8_t {
  kNone,
  kJit,
  kStalePart,
  kSomeGpusUnsupported,
  kNoGpuSupported,
  kDriverTooOldForTorch,
  kCpuOnlyBuild,
};

enum class Severity : std::uint8_t { kOk, kWarning, kError };
constexpr std::string_view kSeverityNames[] = {"ok", "warning", "error"};

/// Verdict stores how a package runs on each GPU of a machine, and the main problem. It refers to
/// the package, libtorch and machine that were judged, and must not outlive them.
struct Verdict {
  const Package& package;
  const Libtorch* torch;
  const Machine& machine;
  /// One entry for each visible GPU whose compute capability is known.
  std::vector<DeviceVerdict> devices = {};
  Problem problem = Problem::kNone;
  /// The severity before the policy is applied. It is kError only if failure is certain.
  Severity severity = Severity::kOk;

  /// Returns whether GPU code is certain to fail. This includes a driver that is too old for torch,
  /// which is only a warning so that the module can still be imported for CPU use.
  bool surely_fails() const {
    return severity == Severity::kError || problem == Problem::kDriverTooOldForTorch;
  }
};

/// Computes the verdict for a package on a machine. `torch` is null if the package does not use
/// torch.
Verdict judge(const Package& package, const Libtorch* torch, const Machine& machine);
Verdict judge(Package&&, const Libtorch*, const Machine&) = delete;
Verdict judge(const Package&, const Libtorch*, Machine&&) = delete;

/// Computes the verdict for a libtorch alone, by treating it as a package with no device code.
inline Verdict judge(const Libtorch& torch, const Machine& machine) {
  static const Package nothing = {"torch"};
  return judge(nothing, &torch, machine);
}

/// Predicts how libtorch's kernels run on a GPU. If their archs are unknown, only the driver's
/// version is checked.
Outcome outcome(const Libtorch& torch, Arch gpu, DriverMode driver);

/// Returns whether one of a module's source groups is known to run on a GPU.
bool group_runs(const Code& code, const Part& group, Arch gpu, const Machine& machine);

}  // namespace torch_arch_guard
