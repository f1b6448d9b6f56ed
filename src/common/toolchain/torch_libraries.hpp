// This file recognises the libraries that are part of torch by their names.
#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

#include "runtime/binary/library.hpp"

namespace torch_arch_guard {

constexpr std::string_view kTorchLibraries[] = {
#include "common/tables/torch_libraries.inc"
};

/// Returns whether `name`, without prefix or extension as in "c10", is one of torch's libraries.
inline bool names_torch_library(std::string_view name) {
  return std::count(std::begin(kTorchLibraries), std::end(kTorchLibraries), name) > 0;
}

/// Returns whether `file`, a file name on this platform such as "libc10.so", is one of torch's
/// libraries.
inline bool is_torch_library(std::string_view file) {
  return take_prefix(file, kNativeLibraries.prefix) && take_suffix(file, kNativeLibraries.suffix) &&
         names_torch_library(file);
}

/// Returns whether a file name from any platform starts like a torch library's, as
/// libtorch_nvshmem.so and torch_cuda.dll do. If `kind` is given, it must follow "torch".
inline bool starts_as_torch_library(std::string_view file, std::string_view kind = "") {
  take_prefix(file, "lib");
  return starts_with(file, concat({"torch", kind})) || (kind.empty() && starts_with(file, "c10"));
}

}  // namespace torch_arch_guard
