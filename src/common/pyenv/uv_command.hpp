#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

/// Reads a command line of uv's.
namespace torch_arch_guard {

struct UvCommand {
  std::string action;          ///< such as "pip install", "sync" or "build"
  std::size_t after_action{};  ///< the index in argv at which more options can be inserted
  Strings arguments;           ///< all but the program, the action, and what `uv run` is to run

  /// Whether it asks for torch by name, or as a wheel.
  bool names_torch() const;
  /// Whether it reads a pipe, as with `-r <(...)`, which a second run would find empty.
  bool reads_pipe() const;
  /// Its operands, and the lines of its requirements files, where relative paths start at
  /// `directory`.
  Strings requirements(const std::string& directory) const;
  /// `argv`, which this was read from, with more options.
  Strings with_options(Strings argv, const Strings& options) const;
  bool has(Pieces options) const;
  /// Each value that was given to one of these options, as in `-p x`, `-px` or `--python=x`.
  Strings values_of(Pieces options) const;
  /// The last of those; empty if there is none.
  std::string value_of(Pieces options) const;
};

/// Empty unless the program, which is `argv[start]`, is uv.
std::optional<UvCommand> parse_uv_command(const Strings& argv, std::size_t start = 0);

/// Whether an argument, or the value in `--option=value`, names a pipe or standard input.
bool names_pipe(const std::string& word);

/// Whether a requirement, such as "torch>=2", is for torch.
bool is_for_torch(std::string_view requirement);

}  // namespace torch_arch_guard
