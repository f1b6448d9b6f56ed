#include "cli/doctor/environment/driver_health.hpp"

#include "common/machine_files/pci.hpp"
#include "common/util/directories.hpp"
#include "runtime/machine/driver_api.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

std::vector<GpuMemory> gpu_memories(const DriverApi& api) {
  unsigned count = 0;
  if (!api.succeeds("nvmlDeviceGetCount_v2", &count) || count > kMostDevices) return {};
  std::vector<GpuMemory> gpus(count);
  for (unsigned i = 0; i < count; ++i) {
    void* handle = nullptr;
    if (!api.succeeds("nvmlDeviceGetHandleByIndex_v2", i, &handle)) continue;
    char id[kTextSize + 1] = {};
    unsigned long long total_free_used[3] = {};
    if (api.succeeds("nvmlDeviceGetUUID", handle, id, kTextSize) &&
        api.succeeds("nvmlDeviceGetMemoryInfo", handle, total_free_used)) {
      gpus[i] = {id, total_free_used[0], total_free_used[1]};
    }
  }
  return gpus;
}

std::string kernel_module_version(const std::string& root) {
  const std::string banner = first_line(root + "/proc/driver/nvidia/version");
  for (const std::string_view word : split(banner, " ")) {
    if (is_digit(word[0]) && contains(word, ".")) return std::string(word);
  }
  return "";
}

DriverHealth query_driver(const DriverApi& api) {
  DriverHealth health;
  health.cuda_init = api.call("cuInit", 0U);
  health.nvml_init = api.call("nvmlInit_v2");
  if (health.nvml_init == 0) health.gpus = gpu_memories(api);
  if (health.nvml_init == 0) api.call("nvmlShutdown");
  return health;
}

void read_system(DriverHealth& health) {
  for (const std::string& library : os::loaded_libraries()) {
    const std::string name = lowercase(library.substr(library.rfind('/') + 1));
    if (starts_with(name, "libcuda.so") || name == "nvcuda.dll") health.libcuda = library;
  }
  if (kOnWindows) return;
  const std::string root = os::system_root();
  health.kernel_module = kernel_module_version(root);
  health.is_open_module = contains(first_line(root + "/proc/driver/nvidia/version"), "Open Kernel");
  health.in_wsl = contains(lowercase(first_line(root + "/proc/sys/kernel/osrelease")), "microsoft");
  for (const char* name :
       {"SLURM_JOB_ID", "SLURM_CONF", "PBS_JOBID", "LSB_JOBID", "JOB_ID", "KUBERNETES_SERVICE_HOST",
        "NVIDIA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    health.may_be_denied_gpus = health.may_be_denied_gpus || os::environment(name);
  }
  health.pci_gpus = pci_gpus(root);
}

}  // namespace

std::optional<GpuMemory> memory_of(const DriverHealth& health, const Device& device) {
  for (const GpuMemory& memory : health.gpus) {
    if (memory.total > 0 && memory.id == device.id) return memory;
  }
  return std::nullopt;
}

ExaminedMachine examine_machine() {
  ExaminedMachine found;
  try {
    if (gpus_are_simulated()) return {probe(Probe::kTool), {}};
    found.health = within_deadline([api = DriverApi()] { return query_driver(api); });
    // `probe` is called after the driver's health has been read, which initialises CUDA. `probe`
    // can then get the visible devices and their order from CUDA itself.
    found.machine = probe(Probe::kTool);
  } catch (const DriverTimeout& error) {
    found.health.no_answer = error.what();
    return found;
  }
  read_system(found.health);
  return found;
}

}  // namespace torch_arch_guard
