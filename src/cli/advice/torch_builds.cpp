#include "cli/advice/torch_builds.hpp"

#include <algorithm>
#include <iterator>

#include "common/arch_plan/spec.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kPublishers[] = {"pypi", "pytorch.org", "conda-forge", "pytorch channel",
                                       "nvidia"};
constexpr Platform kLinux = Platform::kLinux;
constexpr Platform kWindows = Platform::kWindows;

// ReadRow stores a torch build whose details were read from its binaries.
struct ReadRow {
  std::string_view publisher;
  const char* cpu;
  const char* torch;
  const char* cuda;
  const char* archs;   // the archs of ATen's kernels
  const char* driver;  // the oldest driver that loads `archs`, as a CUDA version; may be empty
  int oldest_python;   // the minor version of Python 3
  int newest_python;
  int glibc;  // the minor version of glibc 2
  const char* torchvision;
  const char* torchaudio;
  const char* cudnn;        // the cuDNN version; empty if cuDNN is linked into torch
  const char* cudnn_archs;  // the archs of cuDNN's pooling kernels
};

// ScriptedRow stores the builds of the torch releases `first` to `last`, as their publisher's build
// scripts describe them.
struct ScriptedRow {
  std::string_view publisher;
  Platform platform;
  const char* cpu;
  Version first;
  Version last;
  Version cuda;
  const char* archs;
  int oldest_for_cudnn;
};

// JetsonRow stores one of NVIDIA's torch wheels for JetPack.
struct JetsonRow {
  const char* jetpack;
  Version cuda;
  const char* archs;
  int python;  // the minor version of Python 3
  const char* torch;
  const char* torchvision;
  const char* wheel;
  const char* libraries;
};

constexpr ReadRow kReadRows[] = {
#include "common/tables/torch_builds_read.inc"
};
constexpr ScriptedRow kScriptedRows[] = {
#include "common/tables/torch_builds_scripted.inc"
};
constexpr JetsonRow kJetsonRows[] = {
#include "common/tables/torch_builds_jetson.inc"
};

TorchBuild begin_build(std::string_view publisher, const char* cpu, const std::string& torch,
                       Version cuda, const char* archs) {
  TorchBuild build;
  const auto* found = std::find(std::begin(kPublishers), std::end(kPublishers), publisher);
  build.publisher = static_cast<Publisher>(found - std::begin(kPublishers));
  build.cpu = cpu;
  build.cuda = cuda;
  build.torch = {{torch}, cuda, false, true, parse_spec(archs, torch).images};
  for (Image& image : build.torch.images) image.isa = isa_of(cuda);
  build.oldest_driver = driver_floor(cuda);
  return build;
}

TorchBuild from_row(const ReadRow& row) {
  TorchBuild build = begin_build(row.publisher, row.cpu, row.torch,
                                 parse_version(row.cuda).value_or(Version{}), row.archs);
  build.oldest_driver =
      std::max(build.oldest_driver, parse_version(row.driver).value_or(Version{}));
  build.oldest_python = {3, row.oldest_python};
  build.newest_python = {3, row.newest_python};
  build.glibc = {2, row.glibc};
  build.torchvision = row.torchvision;
  build.torchaudio = row.torchaudio;
  build.cudnn = row.cudnn;
  build.cudnn_images = parse_spec(row.cudnn_archs, row.torch).images;
  build.read_from_binary = true;
  return build;
}

TorchBuild from_row(const ScriptedRow& row, const TorchBuild& pypi) {
  TorchBuild build =
      begin_build(row.publisher, row.cpu, pypi.torch.release.text, row.cuda, row.archs);
  build.platform = row.platform;
  build.oldest_python = pypi.oldest_python;
  build.newest_python = pypi.newest_python;
  if (row.platform == kLinux)
    build.glibc = row.cuda >= Version{12, 6} ? Version{2, 28} : pypi.glibc;
  if (build.publisher != Publisher::kCondaForge) build.torchvision = pypi.torchvision;
  // The torchaudio version of PyPI's build is reused only for pytorch.org's builds of torch 1.10 to
  // 2.14 for the same CPU. Only they are known to have a torchaudio for each CUDA version.
  if (build.publisher == Publisher::kPytorchOrg && build.cpu == pypi.cpu &&
      pypi.release() >= Version{1, 10} && pypi.release() < Version{2, 15}) {
    build.torchaudio = pypi.torchaudio;
  }
  build.cudnn_images = {{ImageKind::kPtx, {row.oldest_for_cudnn}}};
  return build;
}

TorchBuild from_row(const JetsonRow& row) {
  TorchBuild build = begin_build("nvidia", "aarch64", row.torch, row.cuda, row.archs);
  build.oldest_driver = row.cuda;
  build.oldest_python = build.newest_python = {3, row.python};
  build.cudnn_images = build.torch.images;
  build.jetpack = {row.jetpack,
                   concat({"https://developer.download.nvidia.com/compute/redist/jp/", row.wheel}),
                   row.torchvision, row.libraries};
  return build;
}

std::vector<TorchBuild> all_builds() {
  std::vector<TorchBuild> all;
  for (const ReadRow& row : kReadRows) all.push_back(from_row(row));
  const std::vector<TorchBuild> read = all;
  for (const ScriptedRow& row : kScriptedRows) {
    for (const TorchBuild& pypi : read) {
      if (pypi.publisher == Publisher::kPypi && pypi.cpu == "x86_64" &&
          pypi.release() >= row.first && row.last >= pypi.release()) {
        all.push_back(from_row(row, pypi));
      }
    }
  }
  for (const JetsonRow& row : kJetsonRows) all.push_back(from_row(row));
  std::stable_sort(all.begin(), all.end(), [](const TorchBuild& a, const TorchBuild& b) {
    return b.release() < a.release();
  });
  return all;
}

}  // namespace

const char* to_string(Publisher publisher) {
  return kPublishers[static_cast<std::size_t>(publisher)];
}

bool TorchBuild::cudnn_supports(Arch gpu) const {
  return !outcome(cudnn_images, gpu, std::nullopt).surely_fails();
}

std::optional<int> patch_of(std::string_view version) {
  std::string_view rest = after(after(version.substr(0, version.find('+')), "."), ".");
  return take_number(rest);
}

bool supports_several_torch_releases(std::string_view companion, Version version) {
  return version >= (companion == "torchvision" ? Version{0, 29} : Version{2, 11});
}

std::string companion_for(const TorchBuild& build, std::string_view name, std::string_view torch) {
  const std::string& companion = build.companion(name);
  const std::optional<Version> version = parse_version(companion);
  const int own = patch_of(build.torch.release.text).value_or(0);
  const int patch = patch_of(companion).value_or(0) + patch_of(torch).value_or(own) - own;
  if (!version || patch < 0 || supports_several_torch_releases(name, *version)) return companion;
  return companion.substr(0, companion.rfind('.') + 1) + decimal(patch);
}

bool is_companion_name(std::string_view name) {
  return std::count(std::begin(kCompanions), std::end(kCompanions), name) > 0;
}

Strings index_arguments(Version torch, std::string_view variant) {
  // From this release on, the package indexes of download.pytorch.org also hold torch's
  // dependencies, so they can be used instead of PyPI rather than in addition to it.
  constexpr Version kFirstTorchWithWholeIndex = {1, 13};
  return {torch < kFirstTorchWithWholeIndex ? "--extra-index-url" : "--index-url",
          concat({"https://download.pytorch.org/whl/", variant})};
}

// Source: PyTorch's release notes for 2.6 and 2.7.
bool official_cxx11_abi(const Libtorch& torch) {
  const bool moved_early = torch.cuda.value_or(Version{}) >= Version{12, 6};
  return torch.release.version().value_or(Version{}) >= Version{2, moved_early ? 6 : 7};
}

bool is_jetpack_wheel(const Libtorch& torch) {
  // NVIDIA marks its builds with "nv" in the local version, as in 2.5.0a0+872d972e41.nv24.08.
  if (!contains(after(torch.release.text, "+"), "nv")) return false;
  return std::any_of(torch_builds().begin(), torch_builds().end(), [&](const TorchBuild& build) {
    return build.jetpack && build.release() == torch.release.version() && build.cuda == torch.cuda;
  });
}

const std::vector<TorchBuild>& torch_builds() {
  static const std::vector<TorchBuild> builds = all_builds();
  return builds;
}

}  // namespace torch_arch_guard
