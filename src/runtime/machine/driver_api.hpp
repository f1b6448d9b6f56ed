// This file queries the driver's two libraries, NVML and libcuda, for the driver's version and the
// GPUs. Any failure gives an empty result.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/machine/machine.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {

/// The largest believable GPU count. A driver that reports more is treated as broken.
constexpr int kMostDevices = 1024;
/// The size of the largest text buffer that NVML documents.
constexpr unsigned kTextSize = 96;

/// DriverApi stores pointers to the NVML and libcuda functions that the probe calls. The
/// constructor looks them all up, so that the probe's thread never takes the dynamic loader's lock.
/// The thread that waits for the probe may hold that lock, and a fork must not happen while it is
/// taken.
class DriverApi {
 public:
  explicit DriverApi(bool wants_nvml = true);

  /// Calls the function `name` and returns its status, which is 0 for success in both libraries, or
  /// nullopt if the function is missing. NVIDIA's headers are not used, so the argument types must
  /// match the function's real signature.
  template <typename... Arguments>
  std::optional<int> call(std::string_view name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
    if (function == nullptr) return std::nullopt;
    return function(arguments...);
  }
  template <typename... Arguments>
  bool succeeds(std::string_view name, Arguments... arguments) const {
    return call(name, arguments...) == 0;
  }
  void* find(std::string_view name) const;

 private:
  std::vector<std::pair<std::string_view, void*>> functions_;
};

/// NvmlView stores the driver version and the GPUs that NVML reports.
struct NvmlView {
  std::string driver_version;     ///< the version of the kernel module
  std::vector<Device> devices;    ///< all GPUs, visible or not, in PCI order
  std::vector<Device> instances;  ///< the requested MIG instances that exist
};

/// Queries NVML for all GPUs, and for the MIG instances in `mig_ids`. Returns nullopt if NVML is
/// missing or fails.
std::optional<NvmlView> query_nvml(const DriverApi& api, const Strings& mig_ids);

/// Returns the CUDA version that libcuda supports, or nullopt if libcuda is missing or is the
/// toolkit's stub. This is safe to call before CUDA is initialised.
std::optional<Version> libcuda_version(const DriverApi& api);
/// Returns the visible devices in CUDA's order, or nullopt if CUDA has not been initialised.
std::optional<std::vector<Device>> libcuda_devices(const DriverApi& api);

}  // namespace torch_arch_guard
