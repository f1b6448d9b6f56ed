#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/pyenv/uv_command.hpp"

/// Explains why `run` stops an installer that would replace the torch that a module is built for.
namespace torch_arch_guard {

struct TorchReplacement {
  std::string version;  ///< empty if torch would only be removed
  std::string source;   ///< what asks for it, such as "the requirements of mmdet"
  bool is_from_lock_file = false;
};

/// What the output of a dry run of uv's says of torch.
std::optional<TorchReplacement> replacement_in(std::string_view plan, const UvCommand& command);

/// The cause and the fix, where the version `present` is installed.
std::string describe_refusal(const std::string& present, const TorchReplacement& replacement);

/// The same, but empty if the torch in the directory `torch` is that very version.
std::string refuse_replacement(const std::string& torch, const TorchReplacement& replacement);

}  // namespace torch_arch_guard
