// This file parses the command line of uv, the Python package manager.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// UvCommand stores the subcommand and the arguments of one uv command line.
struct UvCommand {
  std::string action;          ///< the subcommand, such as "pip install", "sync" or "build"
  std::size_t after_action{};  ///< the index in argv at which more options can be inserted
  /// The other arguments, without the program, the subcommand and the command that `uv run` runs.
  Strings arguments;

  /// Returns whether the command explicitly asks for torch, by name or as a wheel file.
  bool names_torch() const;
  /// Returns whether the command reads a pipe, as with `-r <(...)`. Such a command cannot be run
  /// twice, because the second run would find the pipe empty.
  bool reads_pipe() const;
  /// Returns the requirements given as operands and in requirements files. Relative file paths are
  /// resolved against `directory`.
  Strings requirements(const std::string& directory) const;
  /// Returns `argv`, the command line that this object was parsed from, with `options` inserted
  /// after the subcommand.
  Strings with_options(Strings argv, const Strings& options) const;
  /// Returns whether any of these options was given.
  bool has(Pieces options) const;
  /// Returns every value given to any of these options, in the forms `-p x`, `-px` and
  /// `--python=x`.
  Strings values_of(Pieces options) const;
  /// Returns the last value given to any of these options, or an empty string if there is none.
  std::string value_of(Pieces options) const;
};

/// Parses a command line whose program is `argv[start]`. Returns nullopt unless that program is uv.
std::optional<UvCommand> parse_uv_command(const Strings& argv, std::size_t start = 0);

/// Returns whether an argument, or the value in `--option=value`, names a pipe or standard input.
bool names_pipe(const std::string& word);

/// Returns whether a requirement, such as "torch>=2", is for torch.
bool is_for_torch(std::string_view requirement);

}  // namespace torch_arch_guard
