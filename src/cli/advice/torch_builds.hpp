// This header gives access to the table of published torch builds. The table is used only to
// suggest fixes.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/binary/libtorch.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

/// This is the first torch release that works with NumPy 2. Earlier ones were built for NumPy 1.
constexpr Version kFirstTorchForNumpy2 = {2, 3};
/// Returns whether a torch needs NumPy 1. NVIDIA kept building its JetPack wheels for NumPy 1 after
/// PyTorch had moved on.
inline bool needs_numpy1(Version torch, bool is_jetpack_wheel) {
  return torch < kFirstTorchForNumpy2 || is_jetpack_wheel;
}
constexpr const char* kNumpy1Pin = "numpy<2";
/// Builds from conda's pytorch channel need this pin, because they use a symbol that MKL 2024.1
/// removed. Source: pytorch/pytorch#123097.
constexpr const char* kMklPin = "mkl<2024.1";

/// Returns whether any torch from 1.0 on was, or may yet be, released for this Python version.
inline bool may_run_torch(Version python) {
  return python >= Version{3, 5} && python < Version{3, 100};
}

/// These are torch's companion packages, which PyTorch releases together with torch.
constexpr const char* kCompanions[] = {"torchvision", "torchaudio"};
bool is_companion_name(std::string_view name);
/// Returns whether this version of torchvision or torchaudio uses torch's stable ABI, and so works
/// with several torch releases. Source: the Requires-Dist of their wheels.
bool supports_several_torch_releases(std::string_view companion, Version version);

enum class Publisher : std::uint8_t { kPypi, kPytorchOrg, kCondaForge, kPytorchChannel, kNvidia };

const char* to_string(Publisher publisher);

/// JetPack stores the details of an NVIDIA torch wheel that works only on one JetPack release for
/// Jetson boards.
struct JetPack {
  std::string version;
  std::string wheel;        ///< the wheel's URL
  std::string torchvision;  ///< the torchvision release to build from source for this wheel
  std::string libraries;    ///< the libraries that the wheel needs and JetPack lacks
};

/// TorchBuild stores one published build of torch: where it comes from, what it needs and which
/// GPUs it supports.
struct TorchBuild {
  Publisher publisher = Publisher::kPypi;
  Platform platform = Platform::kLinux;
  std::string cpu;
  Libtorch torch;
  Version cuda;
  Version oldest_driver;  ///< the CUDA version of the oldest driver that can run the build
  Version oldest_python;
  Version newest_python;
  Version glibc;
  std::string torchvision;  ///< the matching torchvision version; empty if none is known
  std::string torchaudio;
  /// The cuDNN version that the build installs; empty if cuDNN is linked in, or unknown.
  std::string cudnn;
  /// The archs of the build's cuDNN; if they were not read from the binary, one PTX entry for the
  /// oldest GPU that cuDNN supports.
  Images cudnn_images;
  std::optional<JetPack> jetpack;
  /// Whether the archs were read from the binaries, rather than from the publisher's build scripts.
  bool read_from_binary = false;

  Version release() const { return torch.release.version().value_or(Version{}); }
  /// Returns the matching version of the companion package `name`, which is torchvision or
  /// torchaudio.
  const std::string& companion(std::string_view name) const {
    return name == "torchvision" ? torchvision : torchaudio;
  }
  bool cudnn_supports(Arch gpu) const;
  bool is_conda_package() const {
    return publisher == Publisher::kCondaForge || publisher == Publisher::kPytorchChannel;
  }
};

/// Returns the patch number of a version such as "1.9.1", or nothing for a version such as "1.9".
std::optional<int> patch_of(std::string_view version);
/// Returns the version of the companion package `name` that was released with the torch version
/// `torch`, which may be another patch release than `build`.
std::string companion_for(const TorchBuild& build, std::string_view name, std::string_view torch);

/// Returns the installer arguments that select download.pytorch.org's index for a `variant` such as
/// "cu118".
Strings index_arguments(Version torch, std::string_view variant);
/// Returns the _GLIBCXX_USE_CXX11_ABI setting of PyTorch's official x86-64 Linux wheel for this
/// release and CUDA version.
bool official_cxx11_abi(const Libtorch& torch);
/// Returns whether an installed torch is one of the JetPack wheels in the table.
bool is_jetpack_wheel(const Libtorch& torch);

/// Returns every known torch build, newest release first.
const std::vector<TorchBuild>& torch_builds();

}  // namespace torch_arch_guard
