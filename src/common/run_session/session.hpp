#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/json.hpp"

/// What the processes beneath one `torch-arch-guard run` share: some variables, and a directory in
/// which they leave notes for its summary. None of it is a public interface.
namespace torch_arch_guard::session {

constexpr const char* kDirectoryVariable = "TORCH_ARCH_GUARD_RUN";
constexpr const char* kArchVariable = "TORCH_ARCH_GUARD_RUN_ARCH";  ///< --arch
/// TORCH_CUDA_ARCH_LIST as it was when `run` began. Projects overwrite that, and so do we, to
/// answer them.
constexpr const char* kListVariable = "TORCH_ARCH_GUARD_RUN_LIST";
/// What we last put in that variable for a build to read.
constexpr const char* kAnswerVariable = "TORCH_ARCH_GUARD_RUN_ANSWER";
/// The variables that a build script reads, and the user's CMake options, as "USE_CUDA OPS=OFF".
constexpr const char* kSwitchesVariable = "TORCH_ARCH_GUARD_RUN_SWITCHES";
/// The Python of the installer that started a build.
constexpr const char* kInstallerVariable = "TORCH_ARCH_GUARD_RUN_INSTALLER";
/// Set by a build script that imports torch, for the programs that it starts.
constexpr const char* kUsesTorchVariable = "TORCH_ARCH_GUARD_RUN_USES_TORCH";
/// The torch that pip is about to install, as its version, a space, and what asks for it.
constexpr const char* kReplacementVariable = "TORCH_ARCH_GUARD_RUN_REPLACEMENT";
/// The requirements of the project whose wheel is being built, each as a line "extra|requirement".
constexpr const char* kRequirementsVariable = "TORCH_ARCH_GUARD_RUN_REQUIREMENTS";
/// The installed directory cmake/run.
constexpr const char* kCMakeVariable = "TORCH_ARCH_GUARD_RUN_CMAKE";
/// CMake's own variable, by which find_package(Torch) comes to cmake/intercept/Torch.
constexpr const char* kTorchRoot = "Torch_ROOT";

enum class Kind : std::uint8_t { kPlanned, kAdapted, kLinked, kNotice, kError };
constexpr std::string_view kKindNames[] = {"planned", "adapted", "linked", "notice", "error"};

struct Note {
  Kind kind = Kind::kNotice;
  std::string module;  ///< its work directory; empty for a note on a whole project
  std::string text;    ///< the module's name for kPlanned, and its file for kLinked
  Json facts = {};     ///< the machine, torch and Python for kPlanned; the manifest for kLinked
};

/// Empty outside `run`.
std::string directory();

/// Makes a new session's directory. Throws Error if that fails.
std::string begin();
/// Whether a file was written since the session in `directory` began.
bool is_new(const std::string& path, const std::string& directory);

/// Never fails: a process may outlive its session, as a submitted job does.
void add(const Note& note);
/// Stores notes in a module's directory, for whichever session builds it: CMake may configure in
/// one.
void keep(const std::string& module, const std::vector<Note>& notes);
void add_kept(const std::string& module);
/// In the order in which they were added.
std::vector<Note> notes_in(const std::string& directory);
/// The same, but they are gone afterwards.
std::vector<Note> take_notes(const std::string& directory);

}  // namespace torch_arch_guard::session
