#include "runtime/machine/probe.hpp"

#include <string>
#include <utility>

#include "runtime/arch/releases.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/gpu_names.hpp"
#include "runtime/machine/process_state.hpp"
#include "runtime/machine/visibility.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

constexpr const char* kGpusVariable = "TORCH_ARCH_GUARD_GPUS";
constexpr const char* kDriverVariable = "TORCH_ARCH_GUARD_DRIVER";

std::string simulated_gpus() { return os::environment(kGpusVariable).value_or(""); }

Machine simulated_machine(std::string_view list, Visibility visibility) {
  std::vector<Device> devices;
  std::vector<Device> other_chips;
  if (lowercase(trim(list, " \t\r\n\"'")) != "none") {
    for (const std::vector<Device>& chips : find_gpus(list, kGpusVariable)) {
      devices.push_back(chips.back());
      devices.back().id = decimal(static_cast<long long>(devices.size()) - 1);
      for (std::size_t i = 0; i + 1 < chips.size(); ++i) other_chips.push_back(chips[i]);
    }
  }
  visibility.pci_order = true;  // Simulated GPUs stay in the order that the user gave.
  Machine machine = visible_devices(devices, visibility);
  if (!machine.devices.empty()) machine.alternatives = std::move(other_chips);
  machine.simulated = true;
  return machine;
}

// Returns whether NVIDIA's Multi-Process Service (MPS) may be in use. If it is, the MPS server's
// CUDA_VISIBLE_DEVICES decides which GPUs are visible, and a client cannot read that value.
bool mps_may_be_running() {
  return os::environment("CUDA_MPS_PIPE_DIRECTORY") || os::exists("/tmp/nvidia-mps/control");
}

bool order_is_known(const Machine& machine, const Visibility& visibility) {
  return !machine.doubtful && machine.alternatives.empty() &&
         (visibility.pci_order || machine.capabilities().size() < 2);
}

// Identifies a Jetson's GPU from the device tree, because JetPack has included NVML only since
// version 6.
std::vector<Device> gpu_in_device_tree() {
  static constexpr std::pair<int, int> kChips[] = {
#include "runtime/tables/tegra_chips.inc"
  };
  const std::string tree = os::system_root() + "/proc/device-tree/";
  const std::string compatible = read_text(tree + "compatible");
  for (const auto& [chip, capability] : kChips) {
    if (!contains(compatible, concat({"nvidia,tegra", decimal(chip), {"\0", 1}}))) continue;
    const std::string model = read_text(tree + "model");
    return {{0, model.substr(0, model.find('\0')), Arch{capability}, ""}};
  }
  return {};
}

Machine machine_from_view(Probe how, const Visibility& visibility, const DriverView& view,
                          const DriverApi& api) {
  Machine machine;
  if (view.nvml) {
    machine = visible_devices(view.nvml->devices, visibility, view.nvml->instances);
    machine.doubtful = machine.doubtful || mps_may_be_running();
  } else if (view.cuda && how != Probe::kLaunch) {
    machine = visible_devices(gpu_in_device_tree(), visibility);
  }
  // cuInit is called only when necessary, because it is slow and breaks CUDA in processes that are
  // forked afterwards.
  if (view.cuda && how != Probe::kImport && !(view.nvml && order_is_known(machine, visibility))) {
    api.call("cuInit", 0U);
  }
  if (auto devices = view.cuda ? libcuda_devices(api) : std::nullopt) {
    machine = {};
    machine.devices = std::move(*devices);
  }
  if (view.cuda || view.nvml) {
    machine.driver = Driver{{view.nvml ? view.nvml->driver_version : ""}, view.cuda};
  }
  return machine;
}

Machine real_machine(Probe how, const Visibility& visibility) {
  if (how == Probe::kTool) {
    // NVML is queried even if libcuda is missing, because a build can target a GPU that only NVML
    // lists.
    return within_deadline([visibility, api = DriverApi()] {
      const DriverView view = {libcuda_version(api), query_nvml(api, visibility.mig_ids())};
      return machine_from_view(Probe::kTool, visibility, view, api);
    });
  }
  if (how == Probe::kLaunch) {
    const DriverApi api(false);
    return machine_from_view(how, visibility, {libcuda_version(api), {}}, api);
  }
  if (visibility.hides_all()) return {};
  const DriverView shared = await_driver_view(shared_probe(visibility.mig_ids()));
  return shared.cuda ? machine_from_view(how, visibility, shared, DriverApi(false)) : Machine();
}

// Reads the variables that force or disable JIT compilation. Each CUDA_*_PTX_JIT variable overrides
// its CUDA_*_JIT counterpart, which covers NVVM IR too. Source: "CUDA Environment Variables" in the
// CUDA Programming Guide.
void read_jit_variables(Machine& machine) {
  for (const Jit jit : {Jit::kForced, Jit::kDisabled}) {
    const char* start = jit == Jit::kForced ? "CUDA_FORCE" : "CUDA_DISABLE";
    std::string name = concat({start, "_PTX_JIT"});
    if (!os::environment(name.c_str())) name = concat({start, "_JIT"});
    if (os::environment(name.c_str()) != "1") continue;
    // NVIDIA does not document what happens if JIT is both forced and disabled.
    machine.doubtful = machine.doubtful || machine.jit != Jit::kAsNeeded;
    machine.jit = jit;
    machine.jit_variable = name;
  }
}

}  // namespace

bool gpus_are_simulated() { return !trim(simulated_gpus()).empty(); }

std::optional<Driver> simulated_driver() {
  const std::string text = os::environment(kDriverVariable).value_or("");
  if (trim(text).empty()) return std::nullopt;
  return parse_driver(text, kDriverVariable);
}

Machine probe(Probe how) {
  const Visibility visibility = Visibility::from_environment();
  Machine machine = gpus_are_simulated() ? simulated_machine(simulated_gpus(), visibility)
                                         : real_machine(how, visibility);
  if (const std::optional<Driver> driver = simulated_driver()) {
    machine.driver = driver;
    machine.simulated = true;
  }
  read_jit_variables(machine);
  return machine;
}

void start_import_probe() {
  const Visibility visibility = Visibility::from_environment();
  if (!gpus_are_simulated() && !visibility.hides_all()) shared_probe(visibility.mig_ids());
}

}  // namespace torch_arch_guard
