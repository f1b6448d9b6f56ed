#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>

#include "runtime/binary/library.hpp"

/// The names of torch's own libraries.
namespace torch_arch_guard {

constexpr std::string_view kTorchLibraries[] = {
#include "common/tables/torch_libraries.inc"
};

/// By a bare name, such as "c10".
inline bool names_torch_library(std::string_view name) {
  return std::count(std::begin(kTorchLibraries), std::end(kTorchLibraries), name) > 0;
}

/// By the name of a file of this platform, such as "libc10.so".
inline bool is_torch_library(std::string_view file) {
  return take_prefix(file, kNativeLibraries.prefix) && take_suffix(file, kNativeLibraries.suffix) &&
         names_torch_library(file);
}

/// By a file's name on any platform, however it goes on: libtorch_nvshmem.so, torch_cuda.dll.
inline bool starts_as_torch_library(std::string_view file, std::string_view kind = "") {
  take_prefix(file, "lib");
  return starts_with(file, concat({"torch", kind})) || (kind.empty() && starts_with(file, "c10"));
}

}  // namespace torch_arch_guard
