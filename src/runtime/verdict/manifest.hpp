// This file defines and parses the manifest, the JSON text in a guarded module that describes its
// device code. docs/manifest.md documents the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"
#include "runtime/support/json.hpp"

namespace torch_arch_guard {

/// Policy says what the guard does when a module cannot run: raise an error, warn, or skip the
/// check.
enum class Policy : std::uint8_t { kError, kWarn, kOff };
constexpr std::string_view kPolicyNames[] = {"error", "warn", "off"};

/// Parses a policy's name. Throws Error for an unknown name, with `origin` as the name of the
/// input.
Policy parse_policy(std::string_view text, std::string_view origin);

/// Rule names the rule that chose a build's archs, in order of precedence. kKeep means that the
/// project's flags were kept, and the archs were read from the linked file.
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

/// Prebuilt says whether a module links static libraries or objects whose archs TorchArchGuard did
/// not choose, and whether they are NVIDIA's.
enum class Prebuilt : std::uint8_t { kNone, kOther, kNvidia };
constexpr std::string_view kPrebuiltNames[] = {"", "other", "nvidia"};

/// Group describes a source group: a set of sources whose archs may differ from the module's.
struct Group {
  std::string name;
  Images images;          ///< empty if the group was left out of the build
  bool optional = false;  ///< whether the module is usable on a GPU that this group lacks
  bool external = false;  ///< whether the code is in a shared library that the module links
};

/// Manifest stores how a module was built: its device code, the versions of its tools and its
/// policy.
struct Manifest {
  std::string name;
  Images images;  ///< the images of the sources that belong to no group
  std::vector<Group> groups;
  /// The ISA version of the module's PTX.
  Version isa;
  Release nvcc;                          ///< empty if nvcc compiled nothing
  Release torch;                         ///< empty if torch is not linked
  std::optional<Version> oldest_torch;   ///< set if the module uses only torch's stable ABI
  std::optional<Version> oldest_python;  ///< set if the module uses only Python's stable ABI
  std::optional<bool> cxx11_abi;
  std::optional<Rule> rule;  ///< empty if the build made no plan
  Policy policy = Policy::kError;
  bool cpu_only = false;
  bool relocatable = false;  ///< whether the module was built with separable compilation
  Prebuilt prebuilt = Prebuilt::kNone;
  /// Whether some device code is in static libraries, which the linker may leave out.
  bool static_libraries = false;
  std::optional<Arch> min_arch;
  /// Whether `torch-arch-guard run` built the module, from an unmodified third-party project.
  bool under_run = false;
  bool no_import_hook = false;

  /// Returns whether the guard is off in a module that has no kernels. Such a module says nothing
  /// about whether the rest of its package runs.
  bool is_unchecked_without_kernels() const { return !nvcc && policy == Policy::kOff; }
};

/// Removes from the manifest the requirements of code that the linker left out, so that only code
/// in shared libraries still counts. Call it for a module with `static_libraries` whose file holds
/// no fatbin.
void forget_unlinked_code(Manifest& manifest);

/// Returns a clause such as "was built for torch 2.5.1, but this is torch 2.6.0" if the two minor
/// versions are known to differ, and otherwise an empty string. A module that uses the stable ABI
/// gets a clause only if `torch` is too old for it.
std::string describe_torch_mismatch(const Manifest& manifest, const Release& torch);

/// Returns the requirement that fixes a torch mismatch without a rebuild, such as "torch>=2.10",
/// for a module that uses the stable ABI. Returns an empty string for other modules.
std::string torch_to_install(const Manifest& manifest);
/// Returns whether a torch mismatch matters to the module at `path`. It does not if the module
/// declares no oldest torch and calls nothing in torch's C++ interface.
bool depends_on_torch_version(const Manifest& manifest, const std::string& path);

Prebuilt parse_prebuilt(std::string_view text);

/// Parses a manifest, ignoring unknown fields. Throws Error if a known field is malformed.
Manifest manifest_from_json(const Json& json);

}  // namespace torch_arch_guard
