#pragma once

#include <string>

#include "helper/configure/request.hpp"
#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard {

struct Compilers {
  std::string nvcc = {};  ///< empty if there is none
  std::string host = {};  ///< nvcc's host compiler; empty if the default will do
  std::string cxx = {};   ///< the CXX that torch's builder needs; empty to leave that alone
};

/// Throws Error if there is an nvcc, and this build cannot use it.
Compilers choose_compilers(const DetectionRequest& request, const Machine& machine,
                           const Libtorch* torch);

}  // namespace torch_arch_guard
