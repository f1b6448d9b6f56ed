// This header decompresses and parses one image of a fatbin.

#pragma once

#include <string_view>

#include "cli/inspect/device_image.hpp"
#include "runtime/binary/fatbin.hpp"

namespace torch_arch_guard {

/// Decompresses and reads one SASS or PTX entry. Throws Error if it is damaged.
DeviceImage unpack_image(const FatbinEntry& entry, std::string_view payload);

}  // namespace torch_arch_guard
