#pragma once

#include <optional>
#include <string_view>

#include "runtime/arch/arch.hpp"

/// The insides of a cubin or a PTX file. Both throw Error on damage.
namespace torch_arch_guard {

struct DeviceImage {
  Image image;
  Strings kernels;                 ///< mangled
  std::optional<Version> toolkit;  ///< the CUDA version that made it
};

bool is_cubin(std::string_view header);
DeviceImage read_cubin(std::string_view bytes);
DeviceImage read_ptx(std::string_view text);

}  // namespace torch_arch_guard
