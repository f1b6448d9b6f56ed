// This check reports a driver that is missing, broken or too new for a GPU, and GPUs that are
// hidden or whose memory is full.

#include <algorithm>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/driver_fixes.hpp"
#include "cli/doctor/checks/library_path.hpp"
#include "cli/doctor/checks/wording.hpp"
#include "common/machine_files/pci.hpp"
#include "common/util/directories.hpp"
#include "common/util/strings.hpp"
#include "runtime/arch/facts.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

// These error codes come from cuda.h and nvml.h.
constexpr int kCudaStub = 34;
constexpr int kCudaNoDevice = 100;
constexpr int kCudaInvalidDevice = 101;
constexpr int kCudaNotReady = 802;
constexpr int kCudaMismatch = 803;
constexpr int kCudaCompatUnsupported = 804;
constexpr int kNvmlMismatch = 18;

Strings driver_evidence(const DriverHealth& health) {
  Strings lines;
  if (!health.no_answer.empty()) lines.emplace_back(split(health.no_answer, "\n")[0]);
  if (!health.libcuda.empty()) lines.push_back("libcuda: " + health.libcuda);
  if (!health.kernel_module.empty()) lines.push_back("kernel module: " + health.kernel_module);
  if (health.cuda_init) lines.push_back("cuInit returns " + decimal(*health.cuda_init));
  if (health.nvml_init) lines.push_back("nvmlInit returns " + decimal(*health.nvml_init));
  return lines;
}

// Returns the fix that stops the loader from finding the libcuda that it loaded.
std::string stop_loading_libcuda(const Environment& env) {
  const std::string directory = directory_of(env.health.libcuda);
  if (is_on_library_path(env, directory)) {
    return "Take its directory off LD_LIBRARY_PATH:" + remove_from_library_path(env, directory);
  }
  return concat({"Take ", printable(directory),
                 " out of /etc/ld.so.conf.d, then:", command_line({"sudo ldconfig"})});
}

std::string install_driver(int branch) {
  const std::string number = decimal(branch);
  std::string fix = concat({"Install driver ", number, ", the last for that GPU."});
  if (kOnWindows) return fix;
  return concat({fix, " On Ubuntu:", command_line({"sudo apt install nvidia-driver-", number})});
}

// Returns a finding if the machine has a GPU that the driver is too new to support.
std::optional<Finding> check_dropped_gpu(const Environment& env) {
  const DriverHealth& health = env.health;
  const std::optional<Version> cuda = env.machine.driver_cuda();
  if (!cuda) return std::nullopt;
  const auto finding = [&](const std::string& gpu, Arch arch, bool is_only_gpu) {
    return Finding{Id::kDriverDroppedGpu,
                   is_only_gpu ? Severity::kError : Severity::kWarning,
                   concat({"The driver no longer supports ", gpu, "."}),
                   {describe(env.machine.driver.value_or(Driver()))},
                   (arch < kOldestForTorch
                        ? "It is a Fermi card or older, on which no torch from 1.0 on runs: only "
                          "the CPU remains. For other programs: "
                        : "") +
                       install_driver(last_driver_branch(arch).value_or(0))};
  };
  const std::vector<Device>& devices = env.machine.devices;
  // Only simulated GPUs are checked against runtime/tables/last_drivers.inc, because a real driver
  // supports every GPU that it lists.
  for (const Device& device : env.machine.simulated ? devices : std::vector<Device>()) {
    if (!device.capability || driver_exists_for(*device.capability, *cuda)) continue;
    if (facts_of(*device.capability).has(kTegra))
      continue;  // A Jetson's driver comes with JetPack.
    return finding(describe(device), *device.capability, env.machine.capabilities().size() == 1);
  }
  if (std::max(health.gpus.size(), devices.size()) >= health.pci_gpus.size()) return std::nullopt;
  for (const int id : health.pci_gpus) {
    const std::optional<ArchRange> archs = archs_of_pci_id(id);
    if (!archs || driver_exists_for(archs->newest, *cuda)) continue;
    return finding("the GPU with PCI id " + describe_pci_id(id), archs->newest, devices.empty());
  }
  return std::nullopt;
}

// Returns whether the result of cuInit shows a working driver. The two device errors count as
// working, because an invalid CUDA_VISIBLE_DEVICES causes them, and that has a separate finding.
bool driver_works(int cuda_init) {
  return cuda_init == 0 || cuda_init == kCudaNoDevice || cuda_init == kCudaInvalidDevice;
}

// Returns a finding if the Windows driver does not work. The driver is a single package on Windows,
// so every problem has the same fix.
std::optional<Finding> windows_driver_fault(const Environment& env) {
  const DriverHealth& health = env.health;
  const auto error = [&](Id id, const char* message) {
    return Finding{id, Severity::kError, message, driver_evidence(health),
                   "Restart Windows. If that does not help, install NVIDIA's driver again."};
  };
  if (!health.no_answer.empty()) return error(Id::kDriverFailure, "The driver does not answer.");
  if (health.gpus.empty() || driver_works(health.cuda_init.value_or(-1))) return std::nullopt;
  if (health.cuda_init) return error(Id::kDriverFailure, "CUDA cannot be initialised.");
  Finding finding = error(Id::kDriverMissing, "There is an NVIDIA GPU, but no nvcuda.dll.");
  // A missing driver is no problem unless a CUDA build of torch is installed.
  if (env.cuda_torch() == nullptr) finding.severity = Severity::kOk;
  return finding;
}

std::optional<Finding> linux_driver_fault(const Environment& env) {
  const DriverHealth& health = env.health;
  const auto error = [&](Id id, const char* message, const std::string& fix) {
    return Finding{id, Severity::kError, message, driver_evidence(health), fix};
  };
  if (!health.no_answer.empty()) {
    return error(Id::kDriverFailure, "The driver does not answer.",
                 concat({"If it is only slow, raise TORCH_ARCH_GUARD_PROBE_TIMEOUT. Else reboot; "
                         "the kernel's log may say why it is stuck:",
                         kReadKernelLog}));
  }
  const int cuda = health.cuda_init.value_or(0);
  if (cuda == kCudaMismatch || health.nvml_init == kNvmlMismatch) {
    const bool compat = contains(health.libcuda, "/compat") && cuda == kCudaMismatch;
    return error(Id::kDriverMismatch, "The driver's libraries differ from its kernel module.",
                 compat ? stop_loading_libcuda(env) : kLoadUpdatedModule);
  }
  if (cuda == kCudaCompatUnsupported) {
    return error(
        Id::kDriverMismatch,
        "libcuda is newer than the kernel module, which only data-centre GPUs allow.",
        contains(health.libcuda, "/compat") ? stop_loading_libcuda(env) : kLoadUpdatedModule);
  }
  // A machine with no GPU, such as a build container or a login node, does not need a working
  // driver.
  if (health.gpus.empty() && health.pci_gpus.empty()) return std::nullopt;
  if (cuda == kCudaStub) {
    return error(Id::kDriverStub, "libcuda is the toolkit's stub, which is only for linking.",
                 stop_loading_libcuda(env));
  }
  const bool no_module = health.kernel_module.empty() && health.nvml_init != 0;
  if (!health.cuda_init || (cuda != 0 && no_module)) {
    const bool in_container = !health.cuda_init && !no_module;
    Finding finding =
        error(Id::kDriverMissing,
              in_container ? "There is an NVIDIA GPU and a kernel module, but no libcuda."
                           : "There is an NVIDIA GPU, but no driver is loaded.",
              in_container
                  ? "Install the driver's libraries. In Docker, pass the GPUs and the driver in:" +
                        command_line({"docker run --gpus all -e "
                                      "NVIDIA_DRIVER_CAPABILITIES=compute,utility IMAGE"})
                  : "Install the driver, and reboot. On Ubuntu:" +
                        command_line({"sudo ubuntu-drivers install"}));
    // A missing driver is no problem unless a CUDA build of torch is installed.
    if (env.cuda_torch() == nullptr) finding.severity = Severity::kOk;
    return finding;
  }
  if (cuda == kCudaNotReady) {
    return error(Id::kDriverFailure, "CUDA waits for the fabric manager, which NVSwitch needs.",
                 kStartFabricManager);
  }
  if (driver_works(cuda)) return std::nullopt;
  return error(Id::kDriverFailure, "CUDA cannot be initialised.",
               "Reload its kernel module, as is often needed after a suspend, or reboot:" +
                   command_line({"sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm"}));
}

// Returns a finding if the driver initialises without a real error, but CUDA sees no GPU although
// the machine has one.
std::optional<Finding> check_undetected_gpu(const Environment& env) {
  // The PCI device ids of Blackwell GPUs start here. Only NVIDIA's open kernel modules support
  // those GPUs.
  constexpr int kFirstBlackwellId = 0x2900;
  const DriverHealth& health = env.health;
  if (!health.gpus.empty()) {
    if (health.cuda_init != kCudaNoDevice || env.visible_devices) return std::nullopt;
    return Finding{Id::kDriverFailure, Severity::kError,
                   "The driver lists a GPU, but CUDA finds none.", driver_evidence(health),
                   "If MIG is on, create an instance. In a container, pass /dev/nvidia-uvm in too. "
                   "Else load that module:" +
                       command_line({"sudo modprobe nvidia_uvm"})};
  }
  if (health.pci_gpus.empty() || health.nvml_init != 0) return std::nullopt;
  Finding finding = {Id::kDriverNoDevices, Severity::kWarning,
                     "The driver is loaded and a GPU is on the bus, but the driver lists none.",
                     driver_evidence(health),
                     concat({"Unless this job was given no GPU, the driver failed to start it. "
                             "The kernel's log says why:",
                             kReadKernelLog})};
  const int newest = *std::max_element(health.pci_gpus.begin(), health.pci_gpus.end());
  if (newest >= kFirstBlackwellId && !health.is_open_module && !health.kernel_module.empty()) {
    const std::string branch = health.kernel_module.substr(0, health.kernel_module.find('.'));
    finding.severity = Severity::kError;
    finding.fix = "This GPU needs the open kernel modules. On Ubuntu, run this and reboot:" +
                  command_line({"sudo apt install nvidia-driver-", branch, "-open"});
  } else {
    finding.is_tentative = health.may_be_denied_gpus || env.cuda_torch() == nullptr;
  }
  return finding;
}

// Returns a finding if CUDA does not work under WSL. There, the driver is installed on Windows,
// which exposes its libraries to Linux in /usr/lib/wsl/lib.
std::optional<Finding> wsl_driver_fault(const Environment& env) {
  const DriverHealth& health = env.health;
  const bool hidden = env.visible_devices && driver_works(health.cuda_init.value_or(-1));
  if (health.cuda_init == 0 || hidden) return std::nullopt;
  if (!health.libcuda.empty() && !contains(health.libcuda, "/wsl/")) {
    return Finding{
        Id::kDriverMismatch, Severity::kError,
        "Under WSL, a Linux libcuda hides the one that Windows provides.", driver_evidence(health),
        "Uninstall the Linux driver's packages, as only Windows needs a driver. Until then:" +
            set_lines("LD_LIBRARY_PATH",
                      join(followed_by({"/usr/lib/wsl/lib"}, env.library_path), ":"))};
  }
  Finding finding = {
      health.cuda_init ? Id::kDriverFailure : Id::kDriverMissing,
      health.cuda_init || !health.no_answer.empty() ? Severity::kError : Severity::kWarning,
      "Under WSL, CUDA gets no GPU from Windows.", driver_evidence(health), kUpdateWslDriver};
  finding.is_tentative = env.cuda_torch() == nullptr;
  return finding;
}

std::optional<Finding> driver_fault(const Environment& env) {
  if (env.is_pasted_report) return std::nullopt;
  if (kOnWindows) return windows_driver_fault(env);
  if (env.health.in_wsl) return wsl_driver_fault(env);
  const std::optional<Finding> fault = linux_driver_fault(env);
  return fault ? fault : check_undetected_gpu(env);
}

void check_visibility(const Environment& env, Findings& findings) {
  if (!env.visible_devices || env.health.gpus.empty() || !env.machine.devices.empty() ||
      env.machine.doubtful) {
    return;
  }
  const std::string count = decimal(static_cast<long long>(env.health.gpus.size()));
  findings.push_back({Id::kGpusHidden,
                      Severity::kWarning,
                      "CUDA_VISIBLE_DEVICES hides every GPU.",
                      {concat({"it is ", quote(*env.visible_devices), "; the machine has ", count,
                               ", numbered from 0"})},
                      "Unless you mean to use the CPU:" + unset_lines("CUDA_VISIBLE_DEVICES")});
}

void check_memory(const Environment& env, Findings& findings) {
  constexpr std::uint64_t kMebibyte = 1U << 20U;
  Strings evidence;
  Strings gpus_with_free_memory;
  for (const Device& device : env.machine.devices) {
    const std::optional<GpuMemory> memory = memory_of(env.health, device);
    if (!memory || !memory->is_full()) {
      gpus_with_free_memory.push_back(device.selector());
      continue;
    }
    evidence.push_back(
        concat({"GPU ", decimal(device.index), ": ",
                decimal(static_cast<long long>(memory->free / kMebibyte)), " of ",
                decimal(static_cast<long long>(memory->total / kMebibyte)), " MiB free"}));
  }
  if (evidence.empty()) return;
  std::string fix =
      "See which processes hold it:" +
      command_line({"nvidia-smi --query-compute-apps=pid,process_name,used_memory --format=csv"});
  if (!gpus_with_free_memory.empty())
    append(fix, {"\nOr use the other GPUs:",
                 set_lines("CUDA_VISIBLE_DEVICES", join(gpus_with_free_memory, ","))});
  findings.push_back(
      {Id::kGpuMemoryFull, Severity::kWarning, "A GPU's memory is already full.", evidence, fix});
}

}  // namespace

void check_driver(const Environment& env, Findings& findings) {
  const Machine& machine = env.machine;
  std::optional<Finding> fault = check_dropped_gpu(env);
  if (!fault || fault->severity != Severity::kError) {
    if (fault) findings.push_back(*fault);
    fault = driver_fault(env);
  }
  if (fault) findings.push_back(*fault);
  check_visibility(env, findings);
  check_memory(env, findings);

  if (env.is_pasted_report) return;
  Strings evidence = describe_gpus(machine.devices);
  if (machine.driver) evidence.push_back(describe(*machine.driver));
  if (env.health.cuda_init == kCudaStub) evidence.push_back("a stub: " + env.health.libcuda);
  const std::size_t count = machine.devices.size();
  findings.push_back({Id::kMachine, Severity::kOk,
                      concat({machine.simulated ? "This simulated machine" : "This machine",
                              " has ", count == 0 ? "no" : decimal(static_cast<long long>(count)),
                              count > 1 ? " visible GPUs." : " visible GPU."}),
                      evidence});
}

}  // namespace torch_arch_guard::doctor
