#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// A compiler's command line, and the commands that are derived from it. No I/O.
namespace torch_arch_guard::compile {

struct Command {
  Strings launcher;  ///< the project's own, such as ccache
  Strings compiler;  ///< every word before the first flag
  Strings flags;     ///< but for those that the next members hold
  Strings dependency_flags;
  std::string source;
  std::string output;
  Strings prepended_flags;   ///< that nvcc takes from NVCC_PREPEND_FLAGS
  Strings appended_flags;    ///< and from NVCC_APPEND_FLAGS
  std::string real_program;  ///< of the compiler's first word: a link called g++ may lead to ccache

  bool is_nvcc() const;
  bool runs_through(std::string_view name) const;
  bool is_cached() const { return runs_through("ccache"); }  ///< sccache too
  bool has_flag(Pieces prefixes) const;
  Strings words() const;
  std::string dependency_file() const;  ///< empty if none is named
};

/// Empty unless it compiles one source into one object.
std::optional<Command> parse_command(const Strings& launcher, const Strings& words);

/// Prints the source with its headers, their macros and their includes, as the host compiles it.
Strings preprocessing(const Command& command);
/// The flags that still matter once a source is preprocessed.
Strings code_flags(const Command& command);
/// How many archs nvcc compiles for, and how many of them at once: 0 if the project does not say.
int count_archs(const Command& command);
int own_threads(const Command& command, int cores);
/// nvcc splits a path at commas, and hands it to a shell inside double quotes.
bool nvcc_takes_path(std::string_view path);
/// Spells the paths in and below `directory` from `alias`.
void respell(Command& command, const std::string& directory, const std::string& alias);

}  // namespace torch_arch_guard::compile
