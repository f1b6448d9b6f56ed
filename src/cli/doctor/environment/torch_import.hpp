#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/doctor/loader/linking.hpp"
#include "cli/doctor/loader/loader.hpp"
#include "common/pyenv/python_environment.hpp"
#include "runtime/binary/libtorch.hpp"

/// Replays `import torch` in the model of the loader.
namespace torch_arch_guard::doctor {

/// A library of NVIDIA's that torch would load.
struct CudaLibrary {
  std::string name;  ///< "libcudnn.so.8"
  std::string path;
  Route route = Route::kNamed;
  std::string own_copy;         ///< the one installed with torch, if there is one and it differs
  bool is_own = false;          ///< it is the one installed with torch, or a copy of it
  std::optional<Version> cuda;  ///< the release of its directory; only looked for if it is not own
  std::vector<Images> fatbins = {};  ///< only of the file that speaks for cuDNN, cuBLAS or NCCL
};

struct TorchImport {
  std::vector<Missing> missing;
  std::vector<Unmet> unmet_versions;
  std::vector<Unmet> unmet_symbols;
  std::vector<CudaLibrary> cuda_libraries;
};

/// Leaves `loader` as the process would be afterwards.
TorchImport import_torch(Loader& loader, Linker& linker, const PythonEnvironment& python,
                         const Libtorch& torch);

/// The libraries of NVIDIA's wheels, from name to path.
std::map<std::string, std::string> nvidia_wheel_libraries(const PythonEnvironment& python);

}  // namespace torch_arch_guard::doctor
