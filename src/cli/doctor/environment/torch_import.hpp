// This header replays `import torch` in the model of the dynamic loader, to find which libraries
// torch would load and what would be missing.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/loader/linking.hpp"
#include "cli/doctor/loader/loader.hpp"
#include "common/pyenv/python_environment.hpp"
#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard::doctor {

/// CudaLibrary stores one of the NVIDIA libraries that torch would load.
struct CudaLibrary {
  std::string name;  ///< the soname, such as "libcudnn.so.8"
  std::string path;
  Route route = Route::kNamed;
  /// The path of the copy that was installed with torch, if torch would load a different copy
  /// instead.
  std::string torch_copy_path;
  /// Whether this is the library that was installed with torch, or a copy of that library.
  bool is_torch_copy = false;
  /// The CUDA release that the library belongs to, judging by the libcudart beside it, or else by a
  /// component such as cuda-12.4 in its path. It is looked up only if `is_torch_copy` is false.
  std::optional<Version> cuda;
  /// The library's GPU code. It is read only from the files that contain the general kernels of
  /// cuDNN, cuBLAS or NCCL.
  std::vector<Images> fatbins = {};
};

/// TorchImport stores what `import torch` would load, and what the import would fail to find.
struct TorchImport {
  std::vector<Missing> missing;
  std::vector<UnmetImport> unmet_versions;
  std::vector<UnmetImport> unmet_symbols;
  std::vector<CudaLibrary> cuda_libraries;
};

/// Models `import torch`. Afterwards, `loader` contains every library that the import would have
/// loaded.
TorchImport import_torch(Loader& loader, Linker& linker, const PythonEnvironment& python,
                         const Libtorch& torch);

/// Returns the libraries of the installed nvidia-* wheels, as a map from file name to path.
std::map<std::string, std::string> nvidia_wheel_libraries(const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
