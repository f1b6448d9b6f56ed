#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/binary/libtorch.hpp"
#include "runtime/support/platform.hpp"

/// The published builds of torch. The table only ever suggests a fix.
namespace torch_arch_guard {

/// Earlier ones were built for NumPy 1.
constexpr Version kFirstTorchForNumpy2 = {2, 3};
/// NVIDIA built its wheels for NumPy 1 for longer.
inline bool needs_numpy1(Version torch, bool is_jetpacks) {
  return torch < kFirstTorchForNumpy2 || is_jetpacks;
}
constexpr const char* kNumpy1Pin = "numpy<2";
/// The pytorch channel's builds need a symbol that later ones lack. Source: pytorch/pytorch#123097.
constexpr const char* kMklPin = "mkl<2024.1";

/// Whether a torch from 1.0 on was, or may yet be, released for this Python.
inline bool may_run_torch(Version python) {
  return python >= Version{3, 5} && python < Version{3, 100};
}

/// The packages that PyTorch releases with torch.
constexpr const char* kCompanions[] = {"torchvision", "torchaudio"};
bool names_companion(std::string_view name);
/// From some release on, each keeps to torch's stable ABI. Source: their wheels' Requires-Dist.
bool serves_many_torches(std::string_view companion, Version version);

enum class Publisher : std::uint8_t { kPypi, kPytorchOrg, kCondaForge, kPytorchChannel, kNvidia };

const char* to_string(Publisher publisher);

/// What ties one of NVIDIA's wheels to a Jetson's system.
struct JetPack {
  std::string version;
  std::string wheel;        ///< its address
  std::string torchvision;  ///< the release to build beside it
  std::string libraries;    ///< that it needs and JetPack lacks
};

struct TorchBuild {
  Publisher publisher = Publisher::kPypi;
  Platform platform = Platform::kLinux;
  std::string cpu;
  Libtorch torch;
  Version cuda;
  Version oldest_driver;  ///< as a CUDA version
  Version oldest_python;
  Version newest_python;
  Version glibc;
  std::string torchvision;  ///< empty if none is known to match
  std::string torchaudio;
  std::string cudnn;    ///< the one that it installs; empty if that is inside it, or unknown
  Images cudnn_images;  ///< unless read from the binary, PTX for the oldest GPU that it serves
  std::optional<JetPack> jetpack;
  bool read_from_binary = false;  ///< else from the publisher's build scripts

  Version release() const { return torch.release.version().value_or(Version{}); }
  /// The version of one of `kCompanions`.
  const std::string& companion(std::string_view name) const {
    return name == "torchvision" ? torchvision : torchaudio;
  }
  bool cudnn_serves(Arch gpu) const;
  bool is_conda_package() const {
    return publisher == Publisher::kCondaForge || publisher == Publisher::kPytorchChannel;
  }
};

/// Empty for "1.9".
std::optional<int> patch_of(std::string_view version);
/// The patch of a build's torchvision or torchaudio that was released with another patch of torch.
std::string companion_for(const TorchBuild& build, std::string_view name, std::string_view torch);

/// What points an installer at download.pytorch.org's index for a `variant` such as "cu118".
Strings index_words(Version torch, std::string_view variant);
/// The _GLIBCXX_USE_CXX11_ABI of PyTorch's own wheel of this release and CUDA for x86-64 Linux.
bool official_cxx11_abi(const Libtorch& torch);
/// Whether an installed torch is one of the table's wheels for JetPack.
bool is_jetpacks(const Libtorch& torch);

/// Newest first.
const std::vector<TorchBuild>& torch_builds();

}  // namespace torch_arch_guard
