#pragma once

#include <string>
#include <string_view>

#include "helper/launcher/command.hpp"

namespace torch_arch_guard::compile {

/// Raises each -std= of C++ to `standard`. Returns the first one that was lower; empty if none was.
std::string raise_standard(Strings& words, int standard);

struct Preview {
  bool preprocesses = false;
  bool includes_torch = false;  ///< directly or not, before any error
};

/// Preprocesses the source, up to its first error. `torch` is the directory of that package.
Preview preview(Command command, const std::string& torch);
/// Whether a compiler's messages name a header of torch's.
bool mentions_torchs_header(std::string_view output, const std::string& torch);

}  // namespace torch_arch_guard::compile
