#include "runtime/machine/visibility.hpp"

#include <algorithm>

#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

// Splits the value of CUDA_VISIBLE_DEVICES, stopping at the first entry that is invalid on every
// machine.
std::vector<std::string_view> visible_entries(std::string_view list) {
  std::vector<std::string_view> entries;
  while (!list.empty()) {
    std::string_view entry = trim(list.substr(0, list.find(',')));
    take_prefix(entry, "+");
    if (entry.empty()) break;
    if (!is_digit(entry[0]) && !starts_with(entry, "GPU-") && !starts_with(entry, "MIG-")) break;
    entries.push_back(entry);
    list = after(list, ",");
  }
  return entries;
}

// Returns the device whose UUID starts with `id`, or null unless exactly one does. CUDA accepts any
// unique prefix of a UUID.
const Device* find_by_id(const std::vector<Device>& devices, std::string_view id) {
  const Device* found = nullptr;
  for (const Device& device : devices) {
    if (!starts_with(lowercase(device.id), lowercase(id))) continue;
    if (found != nullptr) return nullptr;
    found = &device;
  }
  return found;
}

// Approximates CUDA's default "fastest first" order, which NVIDIA does not document, by putting the
// newest chip first. A GPU whose capability is unknown keeps its position. Returns whether the GPUs
// differ in capability, in which case the order is a guess.
bool sort_fastest_first(std::vector<Device>& devices) {
  bool differ = false;
  for (std::size_t pass = 0; pass < devices.size() && (pass == 0 || differ); ++pass) {
    Device* before = nullptr;
    for (Device& device : devices) {
      if (!device.capability) continue;
      differ = differ || (before != nullptr && before->capability != device.capability);
      if (before != nullptr && before->capability < device.capability) std::swap(*before, device);
      before = &device;
    }
  }
  return differ;
}

}  // namespace

Visibility Visibility::from_environment() {
  return {os::environment("CUDA_VISIBLE_DEVICES"),
          os::environment("CUDA_DEVICE_ORDER").value_or("") == "PCI_BUS_ID"};
}

bool Visibility::hides_all() const { return devices && visible_entries(*devices).empty(); }

Strings Visibility::mig_ids() const {
  const std::string list = devices.value_or("");
  Strings ids;
  for (const std::string_view entry : visible_entries(list)) {
    if (starts_with(entry, "MIG-")) ids.emplace_back(entry);
  }
  return ids;
}

Machine visible_devices(std::vector<Device> physical, const Visibility& visibility,
                        const std::vector<Device>& instances) {
  const bool guessed = !visibility.pci_order && sort_fastest_first(physical);
  // CUDA may omit a GPU that NVML cannot read. An index at or after that GPU's position would then
  // select a later GPU.
  const auto unreadable = std::find_if(physical.begin(), physical.end(),
                                       [](const Device& device) { return !device.capability; });
  Machine machine;
  if (!visibility.devices) machine.devices = physical;
  const std::string list = visibility.devices.value_or("");
  std::vector<const Device*> chosen;
  const std::vector<std::string_view> entries = visible_entries(list);
  for (std::string_view entry : entries) {
    // torch stops reading the list where it switches between indices and UUIDs. NVIDIA does not
    // document that case.
    if (is_digit(entry[0]) != is_digit(entries[0][0])) {
      machine.doubtful = true;
      break;
    }
    const Device* device = nullptr;
    if (starts_with(entry, "MIG-")) {
      device = find_by_id(instances, entry);
      if (device == nullptr) machine.doubtful = true;
    } else if (starts_with(entry, "GPU-")) {
      device = find_by_id(physical, entry);
    } else if (const std::optional<int> index = take_number(entry)) {
      if (static_cast<std::size_t>(*index) < physical.size()) device = &physical[*index];
      if (device != nullptr && (guessed || *index >= unreadable - physical.begin()))
        machine.alternatives = physical;
    }
    if (device == nullptr) break;
    // CUDA rejects the whole list if it names a GPU twice.
    if (std::count(chosen.begin(), chosen.end(), device) > 0) return {};
    chosen.push_back(device);
    machine.devices.push_back(*device);
  }
  for (std::size_t i = 0; i < machine.devices.size(); ++i) {
    machine.devices[i].index = static_cast<int>(i);
  }
  return machine;
}

}  // namespace torch_arch_guard
