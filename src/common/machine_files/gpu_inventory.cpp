#include "common/machine_files/gpu_inventory.hpp"

#include "common/machine_files/pci.hpp"
#include "common/machine_files/smi.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/machine/gpu_names.hpp"

namespace torch_arch_guard::machine_files {
namespace {

constexpr std::size_t kMostKinds = 1000;
constexpr std::size_t kLongestDescription = 2000;

Arch capability_in(std::string text, const std::string& where) {
  // A spreadsheet may shorten 12.0 to 12, or pad 8.6 to 8.60, so both changes are undone.
  if (text.size() <= 2 && parse_version(text).value_or(Version{99}).major < 20) text += ".0";
  while (ends_with(text, "0") && after(text, ".").size() > 1) text.pop_back();
  const std::optional<Arch> arch = parse_capability(text);
  if (!arch) fail({where, ": ", quote(text), " is not a compute capability"});
  return *arch;
}

// Returns the chips that a GpuRow may stand for. There are several if NVIDIA sold different chips
// under the row's GPU name.
std::vector<Device> chips_of(const GpuRow& gpu) {
  if (!gpu.capability.empty()) return {{0, gpu.name, capability_in(gpu.capability, gpu.where), ""}};
  std::vector<Device> chips = smi::chips_named(gpu.name);
  if (chips.empty() && smi::is_cut(gpu.name)) {
    fail({gpu.where, ": nvidia-smi cut the name ", quote(gpu.name), " too short to tell the GPU"});
  }
  // find_gpu throws the Error for an unknown GPU name, which suggests similar names.
  if (chips.empty()) chips = find_gpu(gpu.name, gpu.where);
  if (gpu.pci_id) narrow_by_pci_id(chips, *gpu.pci_id);
  // The chips are sorted oldest first. A driver does not list a GPU that it no longer supports, so
  // such chips are ruled out.
  const Version cuda = gpu.driver.value_or(Driver()).cuda.value_or(Version{});
  while (chips.size() > 1 && !driver_exists_for(chips.front().capability.value_or(Arch{}), cuda)) {
    chips.erase(chips.begin());
  }
  return chips;
}

}  // namespace

Machine* GpuInventory::machine_for(const GpuRow& gpu) {
  const std::string driver = gpu.driver ? details(*gpu.driver) : "";
  if (gpu.name.size() + gpu.capability.size() + driver.size() > kLongestDescription) {
    fail({gpu.where.substr(0, 100), ": a GPU's name, capability and driver are longer than the ",
          "limit of ", decimal(kLongestDescription), " bytes"});
  }
  const std::string id = decimal(gpu.pci_id.value_or(0));
  if (!seen_.insert(concat({driver, "\n", gpu.capability, "\n", id, "\n", gpu.name})).second) {
    return nullptr;
  }
  if (seen_.size() > kMostKinds) {
    fail({"it has more than the limit of ", decimal(kMostKinds), " pairs of GPU and driver"});
  }
  const auto [place, is_new] = by_driver_.emplace(driver, machines_.size());
  if (is_new) machines_.emplace_back().driver = gpu.driver;
  return &machines_[place->second];
}

void GpuInventory::add(const GpuRow& row) {
  Machine* machine = machine_for(row);
  if (machine == nullptr) return;
  for (const Device& chip : chips_of(row)) machine->devices.push_back(chip);
}

void GpuInventory::add_allowing_unknown(const GpuRow& row) {
  Machine* machine = machine_for(row);
  if (machine == nullptr) return;
  if (row.capability.empty() && known_chips(row.name).empty()) {
    machine->devices.push_back({0, row.name, std::nullopt, ""});
    return;
  }
  for (const Device& chip : chips_of(row)) machine->devices.push_back(chip);
}

std::vector<Machine> GpuInventory::machines() const {
  std::vector<Machine> machines = machines_;
  for (Machine& machine : machines) {
    machine.simulated = simulated_;
    machine.from_files = true;
    int index = 0;
    for (Device& device : machine.devices) device.index = index++;
  }
  return machines;
}

}  // namespace torch_arch_guard::machine_files
