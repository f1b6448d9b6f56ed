// This file reads, from a torch installation, the compiler settings that code needs in order to
// link with it. In each function, `root` is the directory that contains torch's `lib`.
#pragma once

#include <optional>
#include <string>

#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard {

/// Reads a torch installation for Linux or Windows, whichever platform this program runs on. A
/// missing or damaged file leaves fields empty.
Libtorch read_libtorch(const std::string& root);

/// Returns whether torch uses libstdc++'s C++11 string ABI, or nullopt if libc10.so cannot be read.
std::optional<bool> torch_cxx11_abi(const std::string& root);

/// Returns the C++ standard that torch's headers need, such as 17.
int torch_cxx_standard(const std::string& root);

/// Returns the path of the torch_python library, or an empty string for a libtorch without Python
/// bindings.
std::string torch_python_library(const std::string& root);

/// Returns the preprocessor definitions that make a module's pybind11 share torch's registry of
/// bound types.
Strings torch_pybind11_definitions(const std::string& root);

}  // namespace torch_arch_guard
