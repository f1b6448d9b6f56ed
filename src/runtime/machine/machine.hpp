// This file defines the description of a machine's GPUs and driver, and formats it as text and
// JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/arch/rules.hpp"
#include "runtime/support/json.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

/// Device stores the name, compute capability and identifiers of one GPU.
struct Device {
  int index = 0;  ///< the CUDA device ordinal
  std::string name;
  std::optional<Arch> capability;  ///< empty if the device could not be read
  /// The value that selects the GPU in CUDA_VISIBLE_DEVICES, which is a UUID where possible.
  std::string id;

  /// Returns the value for CUDA_VISIBLE_DEVICES that selects this GPU: `id`, or the ordinal if `id`
  /// is empty.
  std::string selector() const { return id.empty() ? decimal(index) : id; }
};

/// Driver stores the NVIDIA driver's version and the CUDA version that it supports.
struct Driver {
  Release release;
  std::optional<Version> cuda;  ///< the CUDA version that this process's libcuda reports
};

/// Machine stores the driver and the visible GPUs of a real or simulated machine. It holds only
/// plain values, so that it survives `fork` and can be saved and loaded again.
struct Machine {
  std::optional<Driver> driver;
  /// The visible GPUs, in CUDA's order as far as that is known.
  std::vector<Device> devices;
  /// Other GPUs that CUDA might see instead of `devices`. There are some if the order of the GPUs
  /// had to be guessed, or if a simulated GPU's name covers several chips.
  std::vector<Device> alternatives;
  /// Whether CUDA may see GPUs that are in neither `devices` nor `alternatives`, or may otherwise
  /// behave in an undocumented way. No failure is then certain.
  bool doubtful = false;
  bool simulated = false;
  /// Whether the GPUs come from machine files, in which case no environment variable hides or
  /// replaces them.
  bool from_files = false;
  /// The platform whose shells and wheels a fix should be written for. `to_json` leaves it out.
  Platform platform = kThisPlatform;
  /// The JIT setting of this process's environment. `to_json` leaves it out.
  Jit jit = Jit::kAsNeeded;
  /// The name of the environment variable that set `jit`.
  std::string jit_variable;

  DriverMode driver_mode() const { return {driver_cuda(), jit}; }
  std::optional<Version> driver_cuda() const { return driver ? driver->cuda : std::nullopt; }
  /// Returns the distinct compute capabilities of the visible GPUs, lowest first.
  std::vector<Arch> capabilities() const;
};

/// Describes a GPU, as in "GeForce GT 730, compute capability 3.5".
std::string describe(const Device& device);
/// Describes a driver, as in "driver 472.12, CUDA 11.4".
std::string describe(const Driver& driver);
/// Describes a driver without the word "driver", as in "472.12, CUDA 11.4".
std::string details(const Driver& driver);

/// Returns the machine as the JSON object that `devices --json` prints.
Json to_json(const Machine& machine);

}  // namespace torch_arch_guard
