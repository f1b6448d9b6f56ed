#include "runtime/arch/releases.hpp"

#include <algorithm>
#include <utility>

#include "runtime/arch/facts.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {
namespace {

// From CUDA 11 on, the PTX ISA version is the CUDA version minus 4.0. The few exceptions are listed
// in toolkits.inc.
constexpr int kIsaOffset = 4;
constexpr int kHighestArchNumber = 999;

bool release_builds(const CudaRelease& release, Arch arch) {
  return release.has_toolkit() && release.cuda >= first_toolkit_with(arch.suffix) &&
         release.cuda >= facts_of(arch).first_toolkit && arch.number >= release.lowest_arch &&
         arch.number <= release.highest_arch;
}

}  // namespace

const std::vector<CudaRelease>& cuda_releases() {
  static const std::vector<CudaRelease> releases = {
#include "runtime/tables/toolkits.inc"
  };
  return releases;
}

const CudaRelease* find_release(Version cuda) {
  for (const CudaRelease& release : cuda_releases()) {
    if (release.cuda == cuda) return &release;
  }
  return nullptr;
}

Version isa_of(Version cuda) {
  const CudaRelease* release = find_release(cuda);
  return release != nullptr ? release->isa : Version{cuda.major - kIsaOffset, cuda.minor};
}

Version cuda_for_isa(Version isa) {
  for (const CudaRelease& release : cuda_releases()) {
    if (release.isa >= isa) return release.cuda;
  }
  return {isa.major + kIsaOffset, isa.minor};
}

Version driver_floor(Version toolkit) {
  // From CUDA 11 on, a driver runs programs built with any toolkit of its major version
  // (minor-version compatibility).
  return toolkit.major >= 11 ? Version{toolkit.major, 0} : toolkit;
}

std::string cudart_series(Version cuda) {
  const bool is_shared_by_minors = driver_floor({cuda.major, 1}).minor == 0;
  return is_shared_by_minors ? decimal(cuda.major) : to_string(cuda);
}

std::optional<Version> cuda_of_driver_branch(int branch) {
  // A branch spans several numbers: the Windows drivers of branch 470 are numbered 471 to 474.
  constexpr int kBranchWidth = 5;
  if (branch >= cuda_releases().back().driver_branch + kBranchWidth) return std::nullopt;
  // JetPack 6 uses this one branch for CUDA 12.2 to 12.6.
  constexpr int kJetPack6 = 540;
  if (branch == kJetPack6) return Version{12, 6};
  Version cuda = {7, 5};  // an upper bound for any branch older than the table
  for (const CudaRelease& release : cuda_releases()) {
    if (release.driver_branch <= branch) cuda = release.cuda;
  }
  return cuda;
}

std::string driver_for(Version cuda) {
  const CudaRelease* release = find_release(cuda);
  if (release == nullptr) return concat({"a driver for CUDA ", to_string(cuda)});
  return concat({"driver ", decimal(release->driver_branch), " (CUDA ", to_string(cuda), ")"});
}

std::optional<int> last_driver_branch(Arch gpu) {
  static constexpr std::pair<int, int> kLastDrivers[] = {
#include "runtime/tables/last_drivers.inc"
  };
  for (const auto& [first_still_supported, branch] : kLastDrivers) {
    if (gpu.number < first_still_supported) return branch;
  }
  return std::nullopt;
}

bool driver_exists_for(Arch gpu, Version cuda) {
  if (const Version last = facts_of(gpu).last_cuda; last.major > 0) return last >= cuda;
  const std::optional<int> branch = last_driver_branch(gpu);
  return !branch || cuda_of_driver_branch(*branch).value_or(cuda) >= cuda;
}

Version first_toolkit_with(Suffix suffix) {
  if (suffix == Suffix::kFamily) return {12, 9};
  return suffix == Suffix::kSpecific ? Version{12, 0} : Version{};
}

bool may_build(Version toolkit, Arch arch) {
  if (arch.plain() == kThorInCuda12 && toolkit >= facts_of(kThor).first_toolkit) return false;
  if (const CudaRelease* release = find_release(toolkit)) return release_builds(*release, arch);
  return arch.number >= cuda_releases().back().lowest_arch;
}

const CudaRelease* newest_toolkit_for(Arch arch) {
  const Version last = facts_of(arch).last_cuda;
  const CudaRelease* newest = nullptr;
  for (const CudaRelease& release : cuda_releases()) {
    if (release_builds(release, arch) && (last.major == 0 || last >= release.cuda)) {
      newest = &release;
    }
  }
  return newest;
}

std::string toolkits_for(Arch arch) {
  const std::vector<CudaRelease>& releases = cuda_releases();
  if (arch.plain() == kThorInCuda12) return "CUDA 12.8 or 12.9 (later ones call it 11.0)";
  const CudaRelease* newest = newest_toolkit_for(arch);
  if (newest == nullptr) {
    const Version first = facts_of(arch).first_toolkit;
    if (releases.back().cuda < first) return concat({"CUDA ", to_string(first), " or newer"});
    const bool is_older = arch.number < releases[0].lowest_arch || facts_of(arch).has(kTegra);
    return is_older ? "CUDA 6.5 or older" : "a newer CUDA";
  }
  if (newest != &releases.back()) return concat({"CUDA ", to_string(newest->cuda), " or older"});
  const auto oldest = std::find_if(releases.begin(), releases.end(),
                                   [&](const CudaRelease& r) { return release_builds(r, arch); });
  return concat({"CUDA ", to_string(oldest->cuda), " or newer"});
}

bool Nvcc::builds(Arch arch) const {
  if (archs.empty()) return version.major == 0 || may_build(version, arch);
  return version >= first_toolkit_with(arch.suffix) &&
         std::count(archs.begin(), archs.end(), arch.plain()) > 0;
}

std::vector<Arch> Nvcc::known_archs() const {
  if (!archs.empty()) return archs;
  std::vector<Arch> known;
  for (const ArchFacts& facts : notable_archs()) {
    const Arch arch = {facts.number};
    if (builds(arch)) known.push_back(arch);
  }
  return known;
}

std::optional<Image> Nvcc::nearest_image(ImageKind kind, Arch gpu) const {
  if (builds(gpu)) return Image{kind, gpu};
  // This loop counts down through all arch numbers, because calling `known_archs` would add far
  // more code to every module.
  for (Arch arch = {kHighestArchNumber}; arch.number > 0; --arch.number) {
    const bool exists = !archs.empty() || facts_of(arch).generation[0] != '\0';
    if (exists && arch_matches({kind, arch}, gpu) && builds(arch)) return Image{kind, arch};
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
