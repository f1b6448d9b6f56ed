#include "runtime/machine/probe.hpp"

#include <string>
#include <utility>

#include "runtime/arch/releases.hpp"
#include "runtime/machine/driver_api.hpp"
#include "runtime/machine/gpu_names.hpp"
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
  visibility.pci_order = true;  // the order given is the order meant
  Machine machine = visible_devices(devices, visibility);
  if (!machine.devices.empty()) machine.alternatives = std::move(other_chips);
  machine.simulated = true;
  return machine;
}

// Under MPS the server's CUDA_VISIBLE_DEVICES decides, and a client cannot see it.
bool mps_may_be_running() {
  return os::environment("CUDA_MPS_PIPE_DIRECTORY") || os::exists("/tmp/nvidia-mps/control");
}

bool order_is_known(const Machine& machine, const Visibility& visibility) {
  return !machine.doubtful && machine.alternatives.empty() &&
         (visibility.pci_order || machine.capabilities().size() < 2);
}

Machine real_machine(Probe how, const Visibility& visibility) {
  if (how == Probe::kImport && visibility.hides_all()) return {};
  const std::optional<Version> cuda = libcuda_version();
  // Without libcuda nothing can be launched, whatever NVML lists. A build can still target it.
  if (!cuda && how != Probe::kTool) return {};

  const std::optional<NvmlView> view =
      how == Probe::kLaunch ? std::nullopt : query_nvml(visibility.mig_ids());
  Machine machine;
  if (view) {
    machine = visible_devices(view->devices, visibility, view->instances);
    machine.doubtful = machine.doubtful || mps_may_be_running();
  }
  if (cuda && how != Probe::kImport && !(view && order_is_known(machine, visibility))) {
    initialize_cuda();
  }
  if (auto devices = cuda ? libcuda_devices() : std::nullopt) {
    machine = {};
    machine.devices = std::move(*devices);
  }
  if (cuda || view) machine.driver = Driver{view ? view->driver_version : "", cuda};
  return machine;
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
  return machine;
}

Driver parse_driver(std::string_view text, std::string_view origin) {
  const std::string lower = lowercase(plain_typography(text));
  std::string_view rest = lower;
  for (const char* prefix : {"", "nvidia", "driver", "cuda", "version", "r", "v"}) {
    take_prefix(rest, prefix);
    rest = trim(rest, " \t\r\n\"':-");
  }
  for (const char* suffix : {"-open", "-server", "xx", "x", "."}) take_suffix(rest, suffix);
  const std::optional<Version> version = parse_version(rest);
  const bool is_cuda = version && version->major >= 5 && version->major < 30 && version->minor < 20;
  const bool is_driver = version && version->major >= 200 && version->major < 2000;
  if ((!is_cuda && !is_driver) || rest.find_first_not_of("0123456789.") != std::string::npos) {
    fail({origin, ": ", quote(text), " is not a driver version.\nFix: give it as nvidia-smi shows ",
          "it, such as 535.104.05, or give its CUDA version, such as 12.2."});
  }
  if (is_cuda) return {"", version};
  return {std::string(rest), cuda_of_driver_branch(version->major)};
}

}  // namespace torch_arch_guard
