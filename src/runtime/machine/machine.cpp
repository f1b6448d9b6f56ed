#include "runtime/machine/machine.hpp"

#include <algorithm>
#include <utility>

namespace torch_arch_guard {

std::vector<Arch> Machine::capabilities() const {
  std::vector<Arch> result;
  for (const Device& device : devices) {
    if (device.capability) result.push_back(*device.capability);
  }
  std::sort(result.begin(), result.end());
  result.erase(std::unique(result.begin(), result.end()), result.end());
  return result;
}

std::string describe(const Device& device) {
  return concat({printable(device.name), device.name.empty() ? "" : ", ", "compute capability ",
                 device.capability ? to_string(*device.capability) : "unknown"});
}

std::string details(const Driver& driver) {
  const std::string cuda = driver.cuda ? to_string(*driver.cuda) : "version unknown";
  if (driver.release.text.empty()) return concat({"for CUDA ", cuda});
  return concat({printable(driver.release.text), ", CUDA ", cuda});
}

std::string describe(const Driver& driver) { return concat({"driver ", details(driver)}); }

Json to_json(const Machine& machine) {
  Json driver;
  if (machine.driver) {
    const std::optional<Version> cuda = machine.driver->cuda;
    driver = Json::object();
    driver.set_text("version", machine.driver->release.text);
    driver.set_text("cuda", cuda ? to_string(*cuda) : "");
  }
  Json devices = Json::array();
  for (const Device& device : machine.devices) {
    Json entry = Json::object();
    entry.set("index", Json::number(device.index));
    entry.set("name", device.name);
    entry.set_text("capability", device.capability ? to_string(*device.capability) : "");
    entry.set_text("id", device.id);
    devices.add(std::move(entry));
  }
  Json json = Json::object();
  json.set("driver", std::move(driver));
  json.set("devices", std::move(devices));
  json.set("simulated", Json::boolean(machine.simulated));
  return json;
}

}  // namespace torch_arch_guard
