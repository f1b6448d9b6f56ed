#include "runtime/machine/driver_api.hpp"

#include <algorithm>

namespace torch_arch_guard {
namespace {

constexpr std::string_view kFunctions =
    "cuDriverGetVersion cuInit cuDeviceGetCount cuDeviceGet cuDeviceGetName cuDeviceGetUuid "
    "cuDeviceGetUuid_v2 cuDeviceGetAttribute nvmlInit_v2 nvmlShutdown nvmlSystemGetDriverVersion "
    "nvmlDeviceGetCount_v2 nvmlDeviceGetHandleByIndex_v2 nvmlDeviceGetHandleByUUID "
    "nvmlDeviceGetDeviceHandleFromMigDeviceHandle nvmlDeviceGetName nvmlDeviceGetUUID "
    "nvmlDeviceGetCudaComputeCapability nvmlDeviceGetMemoryInfo";

std::optional<Arch> reported_capability(int high, int low) {
  if (high < 1 || high > 99 || low < 0 || low > 9) return std::nullopt;
  return Arch{high * 10 + low};
}

Device nvml_device(const DriverApi& api, void* handle) {
  Device device;
  char text[kTextSize + 1] = {};
  if (api.succeeds("nvmlDeviceGetName", handle, text, kTextSize)) device.name = text;
  if (api.succeeds("nvmlDeviceGetUUID", handle, text, kTextSize)) device.id = text;
  int high = 0;
  int low = 0;
  if (api.succeeds("nvmlDeviceGetCudaComputeCapability", handle, &high, &low)) {
    device.capability = reported_capability(high, low);
  }
  return device;
}

std::optional<Device> mig_instance(const DriverApi& api, const std::string& id,
                                   const std::vector<Device>& physical) {
  std::optional<Device> instance;
  void* handle = nullptr;
  void* parent = nullptr;
  if (api.succeeds("nvmlDeviceGetHandleByUUID", id.c_str(), &handle) &&
      api.succeeds("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", handle, &parent)) {
    instance = nvml_device(api, parent);
  }
  // Drivers before 470 name an instance MIG-<GPU UUID>/<GPU instance>/<compute instance>.
  for (const Device& device : physical) {
    if (starts_with(id, concat({"MIG-", device.id, "/"}))) instance = device;
  }
  if (instance) instance->id = id;
  return instance;
}

// Returns the UUID that `function` reports, with a leading dash, or an empty string on failure.
std::string cuda_uuid(const DriverApi& api, std::string_view function, int handle) {
  char bytes[16] = {};
  std::string text;
  if (!api.succeeds(function, bytes, handle)) return text;
  for (int i = 0; i < 16; ++i) {
    const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    append(text, {dash ? "-" : "", hex_byte(bytes[i])});
  }
  return text;
}

Device cuda_device(const DriverApi& api, int ordinal) {
  constexpr int kCapabilityMajor = 75;
  constexpr int kCapabilityMinor = 76;
  Device device;
  device.index = ordinal;
  int handle = 0;
  if (!api.succeeds("cuDeviceGet", &handle, ordinal)) return device;
  char text[kTextSize + 1] = {};
  if (api.succeeds("cuDeviceGetName", text, static_cast<int>(kTextSize), handle))
    device.name = text;
  // For a MIG instance, cuDeviceGetUuid returns the UUID of the parent GPU, which would select the
  // whole GPU. Only the _v2 function returns the instance's UUID.
  const std::string gpu = cuda_uuid(api, "cuDeviceGetUuid", handle);
  const std::string instance_uuid = cuda_uuid(api, "cuDeviceGetUuid_v2", handle);
  const bool is_instance = !gpu.empty() && !instance_uuid.empty() && instance_uuid != gpu;
  const std::string& uuid = instance_uuid.empty() ? gpu : instance_uuid;
  if (!uuid.empty()) device.id = concat({is_instance ? "MIG" : "GPU", uuid});
  int high = 0;
  int low = 0;
  if (api.succeeds("cuDeviceGetAttribute", &high, kCapabilityMajor, handle) &&
      api.succeeds("cuDeviceGetAttribute", &low, kCapabilityMinor, handle)) {
    device.capability = reported_capability(high, low);
  }
  return device;
}

}  // namespace

DriverApi::DriverApi(bool wants_nvml) {
  bool wants_cuda = true;
  for (const std::string_view name : split(kFunctions, " ")) {
    const bool is_nvml_function = starts_with(name, "nvml");
    bool& wanted = is_nvml_function ? wants_nvml : wants_cuda;
    if (!wanted) continue;
    void* function =
        os::driver_function(is_nvml_function ? os::DriverLibrary::kNvml : os::DriverLibrary::kCuda,
                            std::string(name).c_str());
    functions_.emplace_back(name, function);
    // Every release of libcuda has cuDriverGetVersion, and every NVML has nvmlInit_v2. If that
    // function is not found, the library is missing, and its other functions are not looked up,
    // because each search for a missing library is slow.
    if (function == nullptr && (name == "cuDriverGetVersion" || name == "nvmlInit_v2"))
      wanted = false;
  }
}

void* DriverApi::find(std::string_view name) const {
  for (const auto& [function_name, function] : functions_) {
    if (function_name == name) return function;
  }
  return nullptr;
}

std::optional<NvmlView> query_nvml(const DriverApi& api, const Strings& mig_ids) {
  if (!api.succeeds("nvmlInit_v2")) return std::nullopt;
  std::optional<NvmlView> view;
  unsigned count = 0;
  if (api.succeeds("nvmlDeviceGetCount_v2", &count) && count <= kMostDevices) {
    view.emplace();
    char text[kTextSize + 1] = {};
    if (api.succeeds("nvmlSystemGetDriverVersion", text, kTextSize)) view->driver_version = text;
    for (unsigned i = 0; i < count; ++i) {
      void* handle = nullptr;
      const bool readable = api.succeeds("nvmlDeviceGetHandleByIndex_v2", i, &handle);
      view->devices.push_back(readable ? nvml_device(api, handle) : Device());
    }
    for (const std::string& id : mig_ids) {
      if (const auto instance = mig_instance(api, id, view->devices))
        view->instances.push_back(*instance);
    }
  }
  // NVML is shut down, because its state would not survive a fork.
  api.succeeds("nvmlShutdown");
  return view;
}

std::optional<Version> libcuda_version(const DriverApi& api) {
  int version = 0;
  if (!api.succeeds("cuDriverGetVersion", &version) || version < 1000) return std::nullopt;
  return Version{version / 1000, version % 1000 / 10};
}

std::optional<std::vector<Device>> libcuda_devices(const DriverApi& api) {
  int count = 0;
  if (!api.succeeds("cuDeviceGetCount", &count) || count < 0 || count > kMostDevices)
    return std::nullopt;
  std::vector<Device> devices;
  devices.reserve(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(cuda_device(api, ordinal));
  return devices;
}

}  // namespace torch_arch_guard
