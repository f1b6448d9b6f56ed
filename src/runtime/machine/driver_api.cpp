#include "runtime/machine/driver_api.hpp"

#include <algorithm>

namespace torch_arch_guard {
namespace {

template <typename... Arguments>
bool cuda(const char* name, Arguments... arguments) {
  return call_driver(os::DriverLibrary::kCuda, name, arguments...) == 0;
}

std::optional<Arch> reported_capability(int high, int low) {
  if (high < 1 || high > 99 || low < 0 || low > 9) return std::nullopt;
  return Arch{high * 10 + low};
}

Device nvml_device(void* handle) {
  Device device;
  char text[kTextSize + 1] = {};
  if (nvml("nvmlDeviceGetName", handle, text, kTextSize)) device.name = text;
  if (nvml("nvmlDeviceGetUUID", handle, text, kTextSize)) device.id = text;
  int high = 0;
  int low = 0;
  if (nvml("nvmlDeviceGetCudaComputeCapability", handle, &high, &low)) {
    device.capability = reported_capability(high, low);
  }
  return device;
}

std::optional<Device> mig_instance(const std::string& id, const std::vector<Device>& physical) {
  std::optional<Device> instance;
  void* handle = nullptr;
  void* parent = nullptr;
  if (nvml("nvmlDeviceGetHandleByUUID", id.c_str(), &handle) &&
      nvml("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", handle, &parent)) {
    instance = nvml_device(parent);
  }
  // Drivers before 470 spell it MIG-<the GPU's UUID>/<instance>/<instance>.
  for (const Device& device : physical) {
    if (starts_with(id, concat({"MIG-", device.id, "/"}))) instance = device;
  }
  if (instance) instance->id = id;
  return instance;
}

Device cuda_device(int ordinal) {
  constexpr int kCapabilityMajor = 75;
  constexpr int kCapabilityMinor = 76;
  Device device;
  device.index = ordinal;
  int handle = 0;
  if (!cuda("cuDeviceGet", &handle, ordinal)) return device;
  char text[kTextSize + 1] = {};
  if (cuda("cuDeviceGetName", text, static_cast<int>(kTextSize), handle)) device.name = text;
  if (cuda("cuDeviceGetUuid", text, handle)) {
    device.id = "GPU";
    for (int i = 0; i < 16; ++i) {
      const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
      append(device.id, {dash ? "-" : "", hex_byte(text[i])});
    }
  }
  int high = 0;
  int low = 0;
  if (cuda("cuDeviceGetAttribute", &high, kCapabilityMajor, handle) &&
      cuda("cuDeviceGetAttribute", &low, kCapabilityMinor, handle)) {
    device.capability = reported_capability(high, low);
  }
  return device;
}

}  // namespace

std::optional<NvmlView> query_nvml(const Strings& mig_ids) {
  if (!nvml("nvmlInit_v2")) return std::nullopt;
  std::optional<NvmlView> view;
  unsigned count = 0;
  if (nvml("nvmlDeviceGetCount_v2", &count) && count <= kMostDevices) {
    view.emplace();
    char text[kTextSize + 1] = {};
    if (nvml("nvmlSystemGetDriverVersion", text, kTextSize)) view->driver_version = text;
    for (unsigned i = 0; i < count; ++i) {
      void* handle = nullptr;
      const bool readable = nvml("nvmlDeviceGetHandleByIndex_v2", i, &handle);
      view->devices.push_back(readable ? nvml_device(handle) : Device());
    }
    for (const std::string& id : mig_ids) {
      if (const auto instance = mig_instance(id, view->devices))
        view->instances.push_back(*instance);
    }
  }
  nvml("nvmlShutdown");  // its state would not survive a fork
  return view;
}

std::optional<Version> libcuda_version() {
  int version = 0;
  if (!cuda("cuDriverGetVersion", &version) || version < 1000) return std::nullopt;
  return Version{version / 1000, version % 1000 / 10};
}

void initialize_cuda() { cuda("cuInit", 0U); }

std::optional<std::vector<Device>> libcuda_devices() {
  int count = 0;
  if (!cuda("cuDeviceGetCount", &count) || count < 0 || count > kMostDevices) return std::nullopt;
  std::vector<Device> devices;
  devices.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(cuda_device(ordinal));
  return devices;
}

}  // namespace torch_arch_guard
