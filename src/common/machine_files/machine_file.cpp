#include "common/machine_files/machine_file.hpp"

#include <algorithm>
#include <new>
#include <set>
#include <utility>

#include "common/machine_files/forms.hpp"
#include "common/util/encoding.hpp"

namespace torch_arch_guard {
namespace {

// This limit on a machine file's size leaves room for a cluster: kubectl prints about 15 kB for
// each node.
constexpr std::size_t kLargestFileInMiB = 32;
constexpr const char* kOutOfMemory = "needs more memory than there is";

[[noreturn]] void refuse_file(const std::string& path, std::string_view origin,
                              const Error& error) {
  fail({origin, ": ", printable(path), " ", trim(error.what(), "."),
        ".\nFix: on a machine with the GPUs, save the output of either command:\n",
        "  torch-arch-guard devices --json\n",
        "  nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv"});
}

void keep_oldest(std::optional<Driver>& oldest, const std::optional<Driver>& other) {
  if (!other) return;
  if (!oldest || (other->cuda && (!oldest->cuda || *other->cuda < *oldest->cuda))) oldest = other;
}

}  // namespace

std::vector<Machine> parse_machines(std::string_view text) {
  machine_files::GpuInventory inventory;
  try {
    machine_files::read_lines(text, inventory);
  } catch (const Error& error) {
    fail({"is not a machine file: ", split(error.what(), "\n").front()});
  }
  std::vector<Machine> machines = inventory.machines();
  if (merge_machines(machines).capabilities().empty()) fail({"lists no GPU"});
  return machines;
}

std::string machine_file_text(const std::string& path, std::string_view origin) {
  try {
    return read_saved_text(path, kLargestFileInMiB);
  } catch (const Error& error) {
    refuse_file(path, origin, error);
  } catch (const std::bad_alloc&) {
    refuse_file(path, origin, Error(kOutOfMemory));
  }
}

std::vector<Machine> machines_in_file(std::string_view text, const std::string& path,
                                      std::string_view origin) {
  try {
    return parse_machines(text);
  } catch (const Error& error) {
    refuse_file(path, origin, error);
  } catch (const std::bad_alloc&) {
    refuse_file(path, origin, Error(kOutOfMemory));
  }
}

std::vector<Machine> read_machine_file(const std::string& path, std::string_view origin) {
  return machines_in_file(machine_file_text(path, origin), path, origin);
}

Machine merge_machines(const std::vector<Machine>& machines) {
  Machine merged;
  merged.simulated = true;
  std::set<std::pair<std::optional<Arch>, std::string>> kinds;
  for (const Machine& machine : machines) {
    keep_oldest(merged.driver, machine.driver);
    merged.from_files = merged.from_files || machine.from_files;
    for (const Device& device : machine.devices) {
      if (!kinds.emplace(device.capability, device.name).second) continue;
      const int index = static_cast<int>(merged.devices.size());
      merged.devices.push_back({index, device.name, device.capability, ""});
    }
  }
  return merged;
}

Machine read_machine_files(const Strings& paths, std::string_view origin) {
  std::vector<Machine> machines;
  for (const std::string& path : paths) {
    for (Machine& machine : read_machine_file(path, origin)) machines.push_back(std::move(machine));
  }
  return merge_machines(machines);
}

std::string unknown_gpu_notice(const Device& device) {
  return device.name.empty()
             ? "a GPU that the driver could not read is left out"
             : concat({"the GPU ", quote(device.name),
                       " is left out: it has no capability, and its name is not known"});
}

}  // namespace torch_arch_guard
