#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"
#include "runtime/support/json.hpp"

/// What a module says about its own device code. See docs/manifest.md.
namespace torch_arch_guard {

enum class Policy : std::uint8_t { kError, kWarn, kOff };
constexpr std::string_view kPolicyNames[] = {"error", "warn", "off"};

/// `origin` names the input in an error.
Policy parse_policy(std::string_view text, std::string_view origin);

/// Which rule chose the archs, in order of precedence. With kKeep they were read from the file.
enum class Rule : std::uint8_t {
  kUser,
  kEnvironment,
  kProject,
  kDetected,
  kLibtorch,
  kToolkit,
  kKeep
};
constexpr std::string_view kRuleNames[] = {"user",     "environment", "project", "detected",
                                           "libtorch", "nvcc",        "keep"};

/// Whose static libraries or objects, built outside the plan, a module links.
enum class Prebuilt : std::uint8_t { kNone, kOther, kNvidia };
constexpr std::string_view kPrebuiltNames[] = {"", "other", "nvidia"};

/// Sources whose archs may differ from the module's.
struct Group {
  std::string name;
  Images images;          ///< empty if the group was left out
  bool optional = false;  ///< the module is usable on a GPU that only this group lacks
  bool external = false;  ///< its code is in a shared library that the module links
};

struct Manifest {
  std::string name;
  Images images;  ///< of the sources that belong to no group
  std::vector<Group> groups;
  Version isa;
  Release nvcc;                          ///< empty if nothing was compiled by one
  Release torch;                         ///< empty if torch is not linked
  std::optional<Version> oldest_torch;   ///< if it keeps to torch's stable ABI
  std::optional<Version> oldest_python;  ///< the same for Python's
  std::optional<bool> cxx11_abi;
  std::optional<Rule> rule;  ///< empty if nothing was planned
  Policy policy = Policy::kError;
  bool cpu_only = false;
  bool relocatable = false;  ///< built with separable compilation
  Prebuilt prebuilt = Prebuilt::kNone;
  bool static_libraries = false;  ///< some code is in libraries, which the linker may leave out
  std::optional<Arch> min_arch;
  bool under_run = false;  ///< `run` built it, for a project that has not adopted us
  bool no_import_hook = false;

  /// Its check is off as it was built without kernels, which says nothing of its neighbours.
  bool was_passed_over() const { return !nvcc && policy == Policy::kOff; }
};

/// For a module with `static_libraries` whose file holds no fatbin: the linker left their code out,
/// so only that of shared libraries still counts.
void forget_unlinked_code(Manifest& manifest);

/// "was built for torch 2.5.1, but this is torch 2.6.0"; empty unless their minors are known to
/// differ, and for a stable ABI unless this one is too old.
std::string other_torch_clause(const Manifest& manifest, const Release& torch);

/// What then helps in place of a rebuild: "torch>=2.10" for a stable ABI; else empty.
std::string torch_to_install(const Manifest& manifest);
/// Whether that matters to the module in this file. One that calls nothing of torch's C++
/// interface, and promises nothing, serves any.
bool minds_other_torch(const Manifest& manifest, const std::string& path);

Prebuilt parse_prebuilt(std::string_view text);

/// Ignores fields that it does not know. Throws Error if known ones are malformed.
Manifest manifest_from_json(const Json& json);

}  // namespace torch_arch_guard
