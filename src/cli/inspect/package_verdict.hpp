#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/inspect/file_verdict.hpp"
#include "runtime/verdict/remedy.hpp"

/// One answer for the files of a package, with the parts that it leaves out by name. No I/O.
namespace torch_arch_guard {

struct PackageFiles {
  Owner owner;
  std::vector<const Contents*> files;

  // What decides whether it runs: ATen's kernels, if it has them; else the code of its files.
  std::optional<Libtorch> torch = {};
  Package code = {};
  bool is_nvidias = false;
  std::set<const Contents*> variants = {};  ///< builds of one library, of which it picks one

  Verdict judge_on(const Machine& machine) const {
    return judge(code, torch ? &*torch : nullptr, machine);
  }
};

/// In the order of their first files.
std::vector<PackageFiles> packages_of(const Inventory& inventory);

enum class Caveat : std::uint8_t { kOtherGpus, kDriver, kPtx };
constexpr std::string_view kCaveatNames[] = {"for_other_gpus", "needs_newer_driver", "through_ptx"};

/// A file, or some fatbins of one, that does not run natively in a package that runs.
struct NamedPart {
  const Contents* file = nullptr;
  Caveat caveat = Caveat::kOtherGpus;
  std::size_t fatbins = 0;  ///< 0 for the whole file
};

struct PackageVerdict {
  Status status = Status::kNoDeviceCode;  ///< of what decides
  std::string failure;                    ///< why it cannot run; empty if it can
  std::vector<NamedPart> parts;

  bool runs() const { return failure.empty(); }
  bool leaves_parts_out() const;
};

/// `judged` is from `package.judge_on`, and `driver` is that machine's.
PackageVerdict judge_package(const PackageFiles& package, const DeviceVerdict& judged,
                             DriverMode driver);

/// Empty unless somebody could act on it: the package was asked for or is guarded, or it does not
/// run and has a known maker other than NVIDIA. `verdict` is from `package.judge_on`.
std::optional<Remedy> remedy_for(const PackageFiles& package, const Verdict& verdict, bool runs);

/// One line, such as "vllm runs on T4 (7.5); for other GPUs: _flashmla_C". It is not escaped.
std::string summary_of(const PackageFiles& package, const PackageVerdict& verdict,
                       std::string_view gpu);

}  // namespace torch_arch_guard
