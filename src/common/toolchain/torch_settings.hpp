#pragma once

#include <optional>
#include <string>

#include "runtime/binary/libtorch.hpp"

/// A torch installation, and how code must be compiled to link with it. `root` holds its `lib`.
namespace torch_arch_guard {

/// For whichever platform. Damage leaves fields empty.
Libtorch read_libtorch(const std::string& root);

/// Which of libstdc++'s two string ABIs torch uses; empty if its library cannot be read.
std::optional<bool> torch_cxx11_abi(const std::string& root);

/// The C++ standard that its headers need.
int torch_cxx_standard(const std::string& root);

/// Empty for a libtorch without Python bindings.
std::string torch_python_library(const std::string& root);

/// The definitions under which pybind11 shares torch's registry of types.
Strings torch_pybind11_definitions(const std::string& root);

}  // namespace torch_arch_guard
