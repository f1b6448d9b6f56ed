#include "common/machine_files/pci.hpp"

#include <algorithm>
#include <charconv>

#include "common/util/directories.hpp"

namespace torch_arch_guard {
namespace {

std::optional<int> four_hex_digits(std::string_view text) {
  unsigned id = 0;
  text = text.substr(0, 4);
  const char* end = std::from_chars(text.data(), text.data() + text.size(), id, 16).ptr;
  return end - text.data() == 4 ? std::optional<int>(id) : std::nullopt;
}

}  // namespace

std::vector<int> pci_gpus(const std::string& root) {
  std::vector<int> ids;
  for (const std::string& device : entries_of(root + "/sys/bus/pci/devices")) {
    if (first_line(device + "/vendor") != "0x10de") continue;
    // A card that is passed through to a virtual machine cannot be used by this system.
    if (name_of(real_path(device + "/driver")) == "vfio-pci") continue;
    if (!starts_with(first_line(device + "/class"), "0x03")) continue;
    if (const auto id = four_hex_digits(after(first_line(device + "/device"), "0x"))) {
      ids.push_back(*id);
    }
  }
  return ids;
}

std::optional<int> pci_id_in(std::string_view text) {
  const std::string lower = lowercase(text);
  const bool is_smis = starts_with(lower, "0x") && ends_with(lower, "10de");
  return four_hex_digits(after(lower, is_smis ? "0x" : "10de:"));
}

std::string describe_pci_id(int id) {
  return concat({"10de:", hex_byte(static_cast<char>(id / 256)), hex_byte(static_cast<char>(id))});
}

std::optional<ArchRange> archs_of_pci_id(int id) {
  static constexpr int kRows[][4] = {
#include "common/tables/pci_generations.inc"
  };
  for (const auto& [first, last, oldest, newest] : kRows) {
    if (id >= first && id <= last) return ArchRange{{oldest}, {newest}};
  }
  return std::nullopt;
}

void narrow_by_pci_id(std::vector<Device>& chips, int id) {
  const std::optional<ArchRange> range = archs_of_pci_id(id);
  if (!range || chips.empty()) return;
  const Device by_id = {0, chips[0].name, range->oldest, ""};
  const auto is_other = [&](const Device& chip) {
    return chip.capability < range->oldest || range->newest < chip.capability;
  };
  chips.erase(std::remove_if(chips.begin(), chips.end(), is_other), chips.end());
  if (chips.empty()) chips = {by_id};
}

}  // namespace torch_arch_guard
