#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/arch/releases.hpp"
#include "runtime/verdict/verdict.hpp"

/// The one place where a fix is chosen. remedy_text.hpp words it, and
/// cli/advice/remedy_commands.hpp turns it into an installer's commands. No I/O.
namespace torch_arch_guard {

/// No torch from 1.0 on runs on an older GPU.
constexpr Arch kOldestForTorch = {30};

enum class Action : std::uint8_t {
  kNone,
  kRebuild,
  kBuildWithCuda,
  kUseNewerGpu,
  kTorchForGpu,
  kTorchForDriver,
  kUseCpu,
  kUnsetVariable,
};
constexpr std::string_view kActionNames[] = {"none",          "rebuild",       "build-with-cuda",
                                             "use-newer-gpu", "torch-for-gpu", "torch-for-driver",
                                             "use-cpu",       "unset-variable"};

/// Toolkits that would serve. Both ends are 0.0 if none in the table does.
struct CudaRange {
  Version oldest;
  Version newest;
};

struct Remedy {
  Action action = Action::kNone;
  Arch gpu = {};      ///< the one that it is for; with kUseNewerGpu, the oldest that would do
  Images archs = {};  ///< to rebuild for
  std::optional<CudaRange> toolkit = {};  ///< to rebuild with, where the present one cannot
  std::optional<Version> driver = {};     ///< a driver for this CUDA would do instead
  Strings gpus_to_keep = {};              ///< and so would hiding all other GPUs
};

/// Without an `installed` nvcc, a rebuild is taken to use the one that built the package.
Remedy choose_remedy(const Verdict& verdict, const std::optional<Nvcc>& installed = {});

/// Whether one of CUDA's JIT variables keeps code from running that otherwise would.
bool is_due_to_jit_variable(const Verdict& verdict);

/// As torch's own builder takes it in TORCH_CUDA_ARCH_LIST, which has no word for PTX alone.
std::string torch_arch_list(Images archs);

/// Where libtorch cannot run, no extension of it can, and the remedy is libtorch's.
inline bool package_matters(const DeviceVerdict& judged) {
  const bool fails = judged.standing == Standing::kFails && judged.module.surely_fails();
  return fails ? !judged.torch.surely_fails() : judged.torch.runs();
}

}  // namespace torch_arch_guard
