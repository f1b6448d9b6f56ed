// This file raises a `-std=` flag that is too low for torch, and finds out whether a source
// includes torch's headers and so needs the newer C++ standard.
#pragma once

#include <string>
#include <string_view>

#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Raises every C++ `-std=` flag in `argv` that is below `standard`, such as 17. Returns the first
/// standard that it replaced, such as "C++14", or an empty string if it replaced none.
std::string raise_standard(Strings& argv, int standard);

/// Preview stores what a trial run of the preprocessor showed about a source.
struct Preview {
  bool preprocesses = false;  ///< whether the preprocessor finished without an error
  /// Whether a torch header was included, directly or not, before the first error.
  bool includes_torch = false;
};

/// Preprocesses the source up to its first error. `torch` is the directory of the torch package.
Preview preview_source(Command command, const std::string& torch);
/// Returns whether a compiler's `output` names a header of the torch package in directory `torch`.
bool mentions_torch_header(std::string_view output, const std::string& torch);

}  // namespace torch_arch_guard::compile
