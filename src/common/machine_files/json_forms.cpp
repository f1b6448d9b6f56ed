// This file parses the JSON forms of a machine file: the output of `devices --json`, and Kubernetes
// nodes.

#include <cstddef>

#include "common/machine_files/forms.hpp"
#include "common/machine_files/json_text.hpp"
#include "common/machine_files/machine_file.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/probe.hpp"

namespace torch_arch_guard {

Machine machine_from_json(const Json& json) {
  if (json["devices"].kind() != Json::Kind::kArray) fail({"it has no \"devices\" list"});
  Machine machine;
  machine.simulated = json["simulated"].is_true();
  if (const Json& driver = json["driver"]; !driver.is_null()) {
    machine.driver = Driver{{driver["version"].text()}, parse_version(driver["cuda"].text())};
  }
  for (const Json& entry : json["devices"].items()) {
    const Json& capability = entry["capability"];
    const Device device = {static_cast<int>(machine.devices.size()), entry["name"].text(),
                           parse_capability(capability.text()), entry["id"].text()};
    if (!device.capability && !capability.is_null()) {
      fail({quote(capability.text()), " is not a compute capability"});
    }
    machine.devices.push_back(device);
  }
  return machine;
}

namespace machine_files {
namespace {

// This is the size in bytes of the largest JSON text that is parsed at once. kubectl prints about
// 15 kB for each node.
constexpr std::size_t kLargestValue = 512U << 10U;

// Returns the driver that the "driver" value `json` describes. Throws Error if its versions are
// malformed.
std::optional<Driver> checked_driver(const Json& json, const Machine& machine) {
  if (!json.is_null() && json.kind() != Json::Kind::kObject) {
    return parse_driver(json.text(), "\"driver\"");
  }
  if (const std::string& cuda = json["cuda"].text(); !cuda.empty()) {
    parse_driver(cuda, "the driver's \"cuda\"");
  }
  const std::optional<Driver>& driver = machine.driver;
  if (!driver || driver->cuda || !driver->release) return driver;
  return parse_driver(driver->release.text, "the driver's \"version\"");
}

void read_devices(const Json& json, const std::string& where, GpuInventory& inventory) {
  const Machine machine = machine_from_json(json);
  const std::optional<Driver> driver = checked_driver(json["driver"], machine);
  if (machine.simulated) inventory.mark_simulated();
  for (const Device& device : machine.devices) {
    if (json["devices"].items()[device.index].kind() != Json::Kind::kObject) {
      fail({"device ", decimal(device.index), " is not an object with a name or a capability"});
    }
    inventory.add_allowing_unknown(
        {where, device.name, device.capability ? to_string(*device.capability) : "", driver});
  }
}

bool offers_gpus(const Json& node) {
  const Json& capacity = node["status"]["capacity"];
  for (std::size_t i = 0; i < capacity.keys().size(); ++i) {
    const bool is_nvidias = starts_with(capacity.keys()[i], "nvidia.com/");
    if (is_nvidias && capacity.items()[i].text() != "0") return true;
  }
  return node["metadata"]["labels"]["nvidia.com/gpu.present"].text() == "true";
}

// Reads a Kubernetes node's GPU from its labels. It knows the old and new labels of NVIDIA's GPU
// Feature Discovery, and Google Kubernetes Engine's label.
void read_node(const Json& node, GpuInventory& inventory) {
  const Json& labels = node["metadata"]["labels"];
  const auto dotted = [&](std::string_view stem, Pieces parts) {
    Strings values;
    for (const std::string_view part : parts) {
      const std::string& value = labels[concat({"nvidia.com/", stem, ".", part})].text();
      if (!value.empty()) values.push_back(value);
    }
    return join(values, ".");
  };
  GpuRow gpu = {"the node " + quote(node["metadata"]["name"].text()), dotted("gpu", {"product"}),
                dotted("gpu.compute", {"major", "minor"})};
  if (gpu.name.empty()) gpu.name = labels["cloud.google.com/gke-accelerator"].text();
  if (std::string_view name = gpu.name; take_suffix(name, "-SHARED")) gpu.name.resize(name.size());
  if (gpu.name.empty() && gpu.capability.empty()) {
    if (!offers_gpus(node)) return;
    fail({gpu.where, " has GPUs, but no label nvidia.com/gpu.product that says which"});
  }
  for (const std::string& version : {dotted("cuda.driver-version", {"full"}),
                                     dotted("cuda.driver-version", {"major", "minor", "revision"}),
                                     dotted("cuda.driver", {"major", "minor", "rev"})}) {
    if (!gpu.driver && !version.empty()) gpu.driver = parse_driver(version, gpu.where);
  }
  inventory.add(gpu);
}

void read_parsed(const Json& json, const std::string& where, GpuInventory& inventory) {
  const Json& list = json.kind() == Json::Kind::kArray ? json : json["items"];
  if (list.kind() == Json::Kind::kArray) {
    for (const Json& item : list.items()) read_parsed(item, where, inventory);
  } else if (!json["metadata"].is_null()) {
    read_node(json, inventory);
  } else {
    read_devices(json, where, inventory);
  }
}

[[noreturn]] void refuse_as_too_large() {
  fail({"one node or machine is larger than the limit of ", decimal(kLargestValue >> 10U), " KiB"});
}

// Reads a JSON text of any size. A text over `kLargestValue` must be a list, or an object with an
// "items" list, and that list is parsed one entry at a time.
void read_in_parts(std::string_view text, int depth, const std::string& where,
                   GpuInventory& inventory) {
  constexpr int kDeepestList = 4;
  if (text.size() <= kLargestValue) return read_parsed(Json::parse(text), where, inventory);
  if (depth == kDeepestList || (text[0] != '[' && text[0] != '{')) refuse_as_too_large();
  bool has_list = text[0] == '[';
  for_each_json_part(text, [&](std::string_view part) {
    if (text[0] == '[') return read_in_parts(part, depth + 1, where, inventory);
    const std::string_view value = trim(after(part, ":"));
    if (starts_with(part, "\"items\"") && starts_with(value, "[")) {
      has_list = true;
      return read_in_parts(value, depth + 1, where, inventory);
    }
    if (part.size() > kLargestValue) refuse_as_too_large();
    // The other members are parsed only so that a syntax error in them is reported.
    Json::parse(concat({"{", part, "}"}));
  });
  if (!has_list) refuse_as_too_large();
}

}  // namespace

void read_json(std::string_view text, const std::string& where, GpuInventory& inventory) {
  read_in_parts(trim(text), 0, where, inventory);
}

}  // namespace machine_files
}  // namespace torch_arch_guard
