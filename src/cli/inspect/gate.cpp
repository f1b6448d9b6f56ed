#include "cli/inspect/gate.hpp"

#include <algorithm>
#include <set>

#include "cli/inspect/wheel_tags.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "common/util/directories.hpp"

namespace torch_arch_guard {
namespace {

using Failures = std::vector<StrictFailure>;

constexpr const char* kBuildWithCuda =
    "build it again with nvcc and a CUDA build of torch, and name the GPUs, as with "
    "TORCH_CUDA_ARCH_LIST or run --arch; many setup.py files also need FORCE_CUDA=1. If it is "
    "meant to have no GPU code, leave it out of the check.";
constexpr const char* kBuildForGpu =
    "build all of its CUDA sources for that GPU, with a toolkit that the driver supports.";

bool is_native_or_empty(Status status) {
  return status == Status::kNative || status == Status::kNoDeviceCode;
}

// Returns whether a file is a bundled dependency, whose kernels do not count as its package's own.
// A CPU-only build may still bundle NVIDIA's libraries, so their kernels count only if the package
// is NVIDIA's, such as nvidia_cublas, libcublas or a directory of the toolkit.
bool is_bundled_dependency(const Contents& file) {
  if (ends_with(directory_of(file.path), ".libs")) return true;
  const std::string owner = lowercase(file.owner.name);
  return is_bundled_library(file) && !contains(owner, "nvidia") &&
         !contains(owner, lowercase(cuda_family(name_of(file.path))));
}

// Adds a failure for `path` unless the files that `belongs` selects have code for every GPU.
template <typename Test>
void require_code(const std::string& path, const std::vector<JudgedFile>& judged, Test belongs,
                  Failures& failures) {
  std::set<std::string> supported;
  bool has_kernels = false;
  bool bundles_kernels = false;
  for (const JudgedFile& one : judged) {
    if (!belongs(*one.file)) continue;
    if (one.file->path != path && is_bundled_dependency(*one.file)) {
      bundles_kernels = true;
    } else if (one.verdict->status != Status::kNoDeviceCode) {
      supported.insert(one.gpu);
    } else {
      has_kernels = has_kernels || !judged_units(*one.file).empty();
    }
  }
  if (supported.empty() && !has_kernels) {
    failures.push_back({path,
                        bundles_kernels ? "has no GPU code outside the libraries that it bundles"
                                        : "has no GPU code",
                        kBuildWithCuda});
    return;
  }
  // At this point the files have kernels. If a GPU is not in `supported`, all of those kernels are
  // in optional source groups that do not run natively on that GPU.
  for (const JudgedFile& one : judged) {
    if (!supported.insert(one.gpu).second) continue;
    failures.push_back({path, "has no GPU code for " + one.gpu, kBuildForGpu});
  }
}

void require_code_everywhere(const Inventory& inventory, const std::vector<PackageFiles>& packages,
                             const std::vector<JudgedFile>& judged, Failures& failures) {
  for (const InnerWheel& wheel : inventory.wheels) {
    const std::string prefix = wheel.path + "/";
    const auto is_member = [&](const Contents& file) { return starts_with(file.path, prefix); };
    require_code(wheel.path, judged, is_member, failures);
  }
  for (const std::string& input : inventory.inputs) {
    const auto is_from_input = [&](const Contents& file) { return file.input == input; };
    require_code(input, judged, is_from_input, failures);
  }
  for (const PackageFiles& package : packages) {
    const Contents& file = *package.files.front();
    const auto is_already_reported = [&](const StrictFailure& one) {
      return one.path == file.input || starts_with(file.path, one.path + "/");
    };
    if (!package.code.cpu_only ||
        std::any_of(failures.begin(), failures.end(), is_already_reported))
      continue;
    failures.push_back({file.path, "has no GPU code: its manifest says cpu_only", kBuildWithCuda});
  }
}

}  // namespace

bool Gate::admits(const Contents& file, const FileVerdict& verdict) const {
  if (!is_strict) return !is_for_kernels || verdict.status != Status::kIncompatible;
  return is_native_or_empty(verdict.status) && file.manifest_problems.empty();
}

Failures Gate::strict_failures(const Inventory& inventory,
                               const std::vector<PackageFiles>& packages,
                               const std::vector<JudgedFile>& judged) const {
  Failures failures;
  if (!is_strict) return failures;
  if (!is_for_kernels) require_code_everywhere(inventory, packages, judged, failures);
  for (const Unreadable& part : inventory.unread) {
    // CUDA could not load such a binary, so skipping it hides no GPU code.
    if (part.is_unsupported_binary) continue;
    failures.push_back({part.path, "may hold GPU code, but " + part.cause,
                        "check its unpacked contents, or leave it out of the package."});
  }
  for (const Contents& file : inventory.files) {
    if (file.manifest_problems.empty()) continue;
    failures.push_back({file.path, "does not hold the GPU code that its manifest lists",
                        "build it again, and do not change its GPU code after linking."});
  }
  for (const Unreadable& tag : abi3_tag_violations(inventory)) {
    failures.push_back({tag.path, tag.cause, kAbi3TagFix});
  }
  for (const JudgedFile& one : judged) {
    if (is_native_or_empty(one.verdict->status)) continue;
    failures.push_back({one.file->path,
                        concat({"does not run natively on ", one.gpu, ": ", one.verdict->reason}),
                        kBuildForGpu});
  }
  return failures;
}

}  // namespace torch_arch_guard
