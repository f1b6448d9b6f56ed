#pragma once

#include <optional>

#include "helper/configure/isolation.hpp"
#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// What holds for a whole configure: the machine, the compilers and torch's build settings.
struct Detection {
  Machine machine;
  std::string no_answer;  ///< the complaint if its driver hangs; it then has no GPU

  Strings machine_files;  ///< that it was read from
  std::string nvcc;       ///< empty if none can be used, and `no_compiler` may say why
  std::string home;       ///< its toolkit; empty if that is unknown
  std::string host;       ///< nvcc's host compiler; empty if the default will do
  std::string cxx;        ///< for CXX; empty if that is better left alone
  std::string no_compiler;
  Isolation isolation;
  Strings runtime_flags;
  Strings runtime_link_flags;
  Strings toolkit_includes;
  std::optional<Libtorch> torch;  ///< This is empty if the build has no torch.
  bool torch_rocm = false;
  int torch_standard = 17;
  std::string torch_python;  ///< the library with its bindings
  Strings torch_wheel_includes;
  Strings torch_definitions;
  Strings torch_python_definitions;
};

Detection detect(const DetectionRequest& request);

}  // namespace torch_arch_guard
