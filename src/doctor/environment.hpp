#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "doctor/build_tools.hpp"
#include "doctor/driver_health.hpp"
#include "doctor/extensions.hpp"
#include "doctor/torch_import.hpp"

namespace torch_arch_guard::doctor {

/// Everything that the checks look at, as plain values.
struct Environment {
  PythonEnvironment python;
  Machine machine;
  DriverHealth health;
  std::optional<std::string> visible_devices;  ///< CUDA_VISIBLE_DEVICES
  Strings library_path;                        ///< LD_LIBRARY_PATH
  std::optional<Libtorch> torch;
  std::optional<bool> torch_cxx11_abi;
  TorchImport torch_import;
  std::vector<Extension> extensions;
  BuildTools tools;

  /// Null unless torch is a CUDA build.
  const Libtorch* cuda_torch() const {
    return torch && torch->has_cuda_library ? &*torch : nullptr;
  }
};

/// Reads the environment of `python`, which may be empty for the one on PATH. With `modules`, only
/// those packages or files are read, and no build tools. Throws Error on bad arguments.
Environment read_environment(const std::string& python, const std::optional<Strings>& modules);

}  // namespace torch_arch_guard::doctor
