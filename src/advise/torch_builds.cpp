#include "advise/torch_builds.hpp"

#include <algorithm>

#include "plan/spec.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kPublishers[] = {"pypi", "pytorch.org", "conda-forge"};

struct TorchBuildRow {
  std::string_view publisher;
  const char* cpu;
  const char* torch;
  const char* cuda;
  const char* archs;   // of ATen's own kernels
  const char* driver;  // the oldest that loads them, as a CUDA version; may be empty
  int oldest_python;   // 3.x
  int newest_python;
  int glibc;  // 2.x
  const char* torchvision;
  const char* torchaudio;
};

constexpr TorchBuildRow kReadRows[] = {
#include "data/torch_builds_read.inc"
};
constexpr TorchBuildRow kScriptedRows[] = {
#include "data/torch_builds_scripted.inc"
};
constexpr TorchBuildRow kWindowsRows[] = {
#include "data/torch_builds_windows.inc"
};

TorchBuild from_row(const TorchBuildRow& row, Platform platform, bool read_from_binary) {
  TorchBuild build;
  build.platform = platform;
  const auto* publisher = std::find(std::begin(kPublishers), std::end(kPublishers), row.publisher);
  build.publisher = static_cast<Publisher>(publisher - std::begin(kPublishers));
  build.cpu = row.cpu;
  build.cuda = parse_version(row.cuda).value_or(Version{});
  build.torch = {row.torch, build.cuda, false, true, parse_spec(row.archs, row.torch).images};
  for (Image& image : build.torch.images) image.isa = isa_of(build.cuda);
  build.oldest_driver =
      std::max(driver_floor(build.cuda), parse_version(row.driver).value_or(Version{}));
  build.oldest_python = {3, row.oldest_python};
  build.newest_python = {3, row.newest_python};
  build.glibc = {2, row.glibc};
  build.torchvision = row.torchvision;
  build.torchaudio = row.torchaudio;
  build.read_from_binary = read_from_binary;
  return build;
}

}  // namespace

const char* to_string(Publisher publisher) {
  return kPublishers[static_cast<std::size_t>(publisher)];
}

const std::vector<TorchBuild>& torch_builds() {
  static const std::vector<TorchBuild> builds = [] {
    std::vector<TorchBuild> all;
    for (const auto& row : kReadRows) all.push_back(from_row(row, Platform::kLinux, true));
    for (const auto& row : kScriptedRows) all.push_back(from_row(row, Platform::kLinux, false));
    for (const auto& row : kWindowsRows) all.push_back(from_row(row, Platform::kWindows, false));
    std::stable_sort(all.begin(), all.end(), [](const TorchBuild& a, const TorchBuild& b) {
      return b.release() < a.release();
    });
    return all;
  }();
  return builds;
}

}  // namespace torch_arch_guard
