#pragma once

#include <optional>
#include <string_view>

#include "runtime/support/version.hpp"

namespace torch_arch_guard {

/// The one Python that imports ops.cpython-311-x86_64-linux-gnu.so or ops.cp311-win_amd64.pyd.
inline std::optional<Version> python_of_module_name(std::string_view name) {
  for (const std::string_view marker : {".cpython-3", ".cp3"}) {
    std::string_view rest = after(name, marker);
    if (const std::optional<int> minor = take_number(rest)) return Version{3, *minor};
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
