// This file detects that an installer would replace the torch that a module is being built for, and
// explains why `run` stops it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/pyenv/uv_command.hpp"

namespace torch_arch_guard {

/// TorchReplacement describes a change that an installer would make to the installed torch.
struct TorchReplacement {
  std::string version;  ///< the new version; empty if torch would only be removed
  std::string source;   ///< what asks for the change, such as "the requirements of mmdet"
  bool is_from_lock_file = false;
};

/// Returns the change to torch that `plan`, the output of a uv dry run, announces, if any.
std::optional<TorchReplacement> replacement_in(std::string_view plan, const UvCommand& command);

/// Returns the message, with cause and fix, for refusing to replace the installed torch version
/// `present`.
std::string describe_refusal(const std::string& present, const TorchReplacement& replacement);

/// Returns the message of `describe_refusal` for the torch in the directory `torch`, or an empty
/// string if that torch already has the replacement's version.
std::string refuse_replacement(const std::string& torch, const TorchReplacement& replacement);

}  // namespace torch_arch_guard
