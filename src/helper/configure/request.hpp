#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/arch_plan/requested_archs.hpp"

/// What CMake and the Python package send: a file of `key=value` lines, in which a line that starts
/// with a space continues the value. All ship together, so none of this is a public interface.
namespace torch_arch_guard {

/// What every question starts with.
struct Caller {
  bool is_cmake = false;  ///< else a setup.py or a just-in-time build
  bool msvc = false;
  /// Only Visual Studio's generators have one, and it decides the nvcc. "none" if CUDA has none.
  std::string cuda_toolset;
  bool is_foreign = false;  ///< `run` speaks for a project that never adopted us
  std::string cxx;
  std::string nvcc;    ///< empty if there is none yet
  std::string torch;   ///< its directory; empty if there is none
  std::string python;  ///< may be empty
  Strings sites;       ///< the Python's sys.path
  Strings nvcc_flags;  ///< the project's own
  Request archs;       ///< the environment's wishes among them
  BuildEnvironment environment;

  /// Whether torch's builder will run the nvcc of PYTORCH_NVCC, whatever the toolkit.
  bool is_given_nvcc() const { return !is_cmake && !environment.torchs_nvcc.empty(); }
};

struct DetectionRequest {
  Caller caller;
  std::string
      source_directory;  ///< where relative machine files are; empty for the current directory
  std::string project_directory;  ///< where a foreign project's sources are; may be empty
  Strings machine_files;          ///< these win over the environment's
  bool cross = false;
  bool choose = false;         ///< the compilers that are not named yet
  bool host_is_named = false;  ///< by the build itself; `caller` has the shell's variables

  // Only a Python under `run` sends the rest.
  bool starts_script = false;  ///< A build script is starting, and will apply the reply's exports.
  bool opens_isolation = false;  ///< The script has not yet asked where the user's torch is.
  Strings project_variables;     ///< Variables that may explain why no extension was built.
};

struct SourceFile {
  std::string path;  ///< absolute and normal, so that it can be compared
  bool is_cuda = false;
  Strings own_flags = {};  ///< arch flags that the project gives this source alone
};

struct SourceGroup {
  std::string name;
  std::string archs;
  Strings sources;
};

struct StableAbiRequest {
  std::string
      oldest_torch;  ///< "default", or a version; empty if the target keeps to no stable ABI
  std::string own_settings;      ///< the text of the project's definitions and flags
  std::string wheels_python;     ///< what the wheel's abi3 tag says already, such as 3.10
  bool needs_wheel_tag = false;  ///< the project itself must give that tag
  bool is_free_threaded = false;
};

/// A part is a static or object library, which has no manifest of its own. Python imports a module.
enum class TargetKind : std::uint8_t { kPart, kBinary, kModule };

struct TargetRequest {
  Caller caller;
  Machine machine;  ///< as the survey gave it, like the next four
  std::string no_answer;
  std::string chosen_nvcc;
  std::string chosen_host;
  std::string no_compiler;
  std::string name;
  std::string title;  ///< its name in full, if that differs
  TargetKind kind = TargetKind::kBinary;
  std::optional<Policy> policy;
  StableAbiRequest stable_abi;
  std::string directory;            ///< for generated files; empty to write none
  std::string templates;            ///< the directory of what they are generated from
  std::vector<SourceFile> sources;  ///< those of the groups too
  std::vector<SourceGroup> groups;
  Strings device_link_flags;
  Strings links;                       ///< the linker's arguments, and bare names of libraries
  std::vector<Manifest> static_parts;  ///< linked libraries that have plans of their own
  std::vector<Manifest> shared_parts;
  bool adopts_static = false;  ///< linked libraries with CUDA sources get this plan
  Strings adopted_shared;
  /// The target, or one of those, if it has arch flags that cannot be read or taken away.
  std::string unread_flags;
  bool relocatable = false;
  bool may_become_wheel = false;
  bool has_siblings = false;  ///< its project has other modules with kernels
  bool is_fallback = false;   ///< it is what a project builds when it builds no kernels
};

struct LinksRequest {
  Caller caller;
  Strings links;  ///< as in a TargetRequest
};

/// All throw Error on an unknown key, and on a mistake of the project's that needs no tool to see.
DetectionRequest parse_detection_request(std::string_view text,
                                         const BuildEnvironment& environment);
TargetRequest parse_target_request(std::string_view text, const BuildEnvironment& environment);
LinksRequest parse_links_request(std::string_view text);

}  // namespace torch_arch_guard
