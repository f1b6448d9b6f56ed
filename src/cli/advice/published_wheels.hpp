#pragma once

#include <optional>
#include <string>

#include "cli/advice/remedy_commands.hpp"

namespace torch_arch_guard {

struct PublishedWheel {
  std::string version;
  std::string page;  ///< for pip's --find-links; empty for PyPI
};

/// A wheel of that distribution for the installed torch and its C++ ABI, with SASS for every GPU.
/// It has the installed version, unless each version is made for one torch.
std::optional<PublishedWheel> published_wheel(const Setup& setup, const Origin& origin);

}  // namespace torch_arch_guard
