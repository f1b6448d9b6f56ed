// This header looks up prebuilt wheels of well-known extensions that match the installed torch.

#pragma once

#include <optional>
#include <string>

#include "cli/advice/remedy_commands.hpp"

namespace torch_arch_guard {

/// PublishedWheel stores the version of a prebuilt wheel, and where to download it.
struct PublishedWheel {
  std::string version;
  std::string page;  ///< the URL for pip's --find-links; empty if the wheel is on PyPI
};

/// Returns a published wheel of the distribution `origin` that matches the installed torch and its
/// C++ ABI, and has SASS for every GPU. The wheel has the installed version of the distribution,
/// except on PyPI, where each version is built for one torch.
std::optional<PublishedWheel> published_wheel(const Setup& setup, const Origin& origin);

}  // namespace torch_arch_guard
