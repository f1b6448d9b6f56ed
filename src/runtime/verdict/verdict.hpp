#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/arch/rules.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"
#include "runtime/verdict/manifest.hpp"

/// From a manifest, a libtorch and a machine to a verdict. No I/O.
namespace torch_arch_guard {

enum class Severity : std::uint8_t { kOk, kWarning, kError };

const char* to_string(Severity severity);

enum class Finding : std::uint8_t {
  kNothing,
  kJit,
  kSomeGpusUnserved,
  kNoGpuServed,
  kDriverTooOldForTorch,
  kCpuOnlyBuild,
};

struct DeviceVerdict {
  Device device;
  Outcome module = {Fit::kNative};  ///< native where there is nothing to judge
  Outcome torch = {Fit::kNative};

  bool runs() const { return module.runs() && torch.runs(); }
};

struct Verdict {
  Manifest manifest;
  std::optional<Libtorch> torch;
  Machine machine;
  std::vector<DeviceVerdict> devices;  ///< the visible ones that could be read
  Finding finding = Finding::kNothing;
  Severity severity = Severity::kOk;  ///< before the policy is applied
};

Verdict judge(Manifest manifest, std::optional<Libtorch> torch, Machine machine);

bool group_runs(const Verdict& verdict, const Group& group, Arch gpu);

}  // namespace torch_arch_guard
