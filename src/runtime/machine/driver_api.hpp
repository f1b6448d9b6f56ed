#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/machine/machine.hpp"
#include "runtime/support/os.hpp"

/// The calls into NVML and libcuda. Every failure becomes an empty result.
namespace torch_arch_guard {

constexpr int kMostDevices = 1024;  ///< a driver that claims more is broken
constexpr unsigned kTextSize = 96;  ///< NVML's largest documented buffer

/// The function's status, which is 0 for success in both libraries; empty if it is missing. The
/// argument types stand in for NVIDIA's headers.
template <typename... Arguments>
std::optional<int> call_driver(os::DriverLibrary library, const char* name,
                               Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(os::driver_function(library, name));
  if (function == nullptr) return std::nullopt;
  return function(arguments...);
}

/// Whether the call succeeded.
template <typename... Arguments>
bool nvml(const char* name, Arguments... arguments) {
  return call_driver(os::DriverLibrary::kNvml, name, arguments...) == 0;
}

struct NvmlView {
  std::string driver_version;     ///< the kernel module's
  std::vector<Device> devices;    ///< all of them, in PCI order
  std::vector<Device> instances;  ///< those of the requested MIG ids that exist
};

std::optional<NvmlView> query_nvml(const Strings& mig_ids);

/// Safe before CUDA is initialised. Empty for the toolkit's stub.
std::optional<Version> libcuda_version();
/// Slow, and breaks CUDA in processes forked afterwards.
void initialize_cuda();
/// The visible devices in CUDA's order; empty unless CUDA is initialised.
std::optional<std::vector<Device>> libcuda_devices();

}  // namespace torch_arch_guard
