#include "cli/doctor/checks/wording.hpp"

#include <algorithm>
#include <utility>

namespace torch_arch_guard::doctor {

Strings describe_gpus(const std::vector<Device>& devices) {
  Strings kinds;
  std::vector<Strings> indices;
  for (const Device& device : devices) {
    const auto at = static_cast<std::size_t>(
        std::find(kinds.begin(), kinds.end(), describe(device)) - kinds.begin());
    if (at == kinds.size()) {
      kinds.push_back(describe(device));
      indices.emplace_back();
    }
    indices[at].push_back(decimal(device.index));
  }
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    kinds[i] = concat({"GPU ", join(indices[i], ", "), ": ", kinds[i]});
  }
  return kinds;
}

std::string list_capabilities(const std::vector<Device>& devices) {
  Machine machine;
  machine.devices = devices;
  Strings capabilities;
  for (const Arch gpu : machine.capabilities()) capabilities.push_back(to_string(gpu));
  return join(capabilities, " and ");
}

Finding about_extension(const Extension& extension, Finding finding) {
  finding.subject = extension.name;
  finding.is_tentative = finding.is_tentative || extension.may_be_unused;
  return finding;
}

}  // namespace torch_arch_guard::doctor
