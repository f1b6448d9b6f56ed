#include "host/machine_file.hpp"

#include <algorithm>

#include "host/encoding.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/machine/gpu_names.hpp"
#include "runtime/machine/probe.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::size_t kAbsent = SIZE_MAX;

// Without a header, the order is that of the documented query.
struct Columns {
  std::size_t name = 0;
  std::size_t capability = 1;
  std::size_t driver = 2;
};

Strings cells_of(std::string_view line) {
  // A spreadsheet that separates by anything else may write 8,6 for 8.6.
  const std::size_t other = line.find_first_of(";\t|");
  const char separator = other == std::string_view::npos ? ',' : line[other];
  Strings cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c == ',' && !cells.back().empty() && is_digit(cells.back().back()) ? '.' : c;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

std::optional<Columns> header_columns(const Strings& cells) {
  Columns columns = {kAbsent, kAbsent, kAbsent};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::string word = lowercase(cells[i]);
    word.erase(std::remove_if(word.begin(), word.end(), [](char c) { return !is_alphanumeric(c); }),
               word.end());
    if (word == "name" || word == "gpuname") columns.name = i;
    if (starts_with(word, "computecap")) columns.capability = i;
    if (word == "driverversion" || word == "driver") columns.driver = i;
  }
  if (columns.name == kAbsent && columns.capability == kAbsent) return std::nullopt;
  return columns;
}

std::string cell_at(const Strings& cells, std::size_t column) {
  if (column >= cells.size()) return "";
  const std::string lower = lowercase(cells[column]);
  const std::string_view word = trim(lower, "[]");
  return word == "n/a" || word == "not supported" ? "" : cells[column];
}

void keep_oldest(std::optional<Driver>& oldest, const std::optional<Driver>& other) {
  if (!other) return;
  if (!oldest || (other->cuda && (!oldest->cuda || *other->cuda < *oldest->cuda))) oldest = other;
}

// A name may mean several chips, lowest first. A driver does not list one that it has retired.
void drop_retired_chips(std::vector<Device>& chips, Version driver) {
  while (chips.size() > 1 && !driver_can_reach(chips.front().capability.value_or(Arch{}), driver)) {
    chips.erase(chips.begin());
  }
}

void add_row(Machine& machine, const Strings& cells, Columns columns, const std::string& where) {
  const std::string name = cell_at(cells, columns.name);
  std::string capability = cell_at(cells, columns.capability);
  // Drivers before 510 have no compute_cap to query, so their users leave it out.
  if (columns.capability == 1 && columns.driver == 2 && cells.size() == 2 &&
      parse_version(capability).value_or(Version{}).major >= 200) {
    columns.driver = 1;
    capability.clear();
  }
  std::vector<Device> chips;
  if (capability.empty()) {
    chips = find_gpu(name, where);
  } else {
    // A spreadsheet shortens 12.0 to 12, and pads 8.6 to 8.60.
    if (capability.size() <= 2 && parse_version(capability).value_or(Version{99}).major < 20) {
      capability += ".0";
    }
    while (ends_with(capability, "0") && after(capability, ".").size() > 1) capability.pop_back();
    const std::optional<Arch> arch = parse_capability(capability);
    if (!arch) fail({where, ": ", quote(capability), " is not a compute capability"});
    chips = {{0, name, arch, ""}};
  }
  if (const std::string version = cell_at(cells, columns.driver); !version.empty()) {
    const Driver driver = parse_driver(version, where);
    if (driver.cuda) drop_retired_chips(chips, *driver.cuda);
    keep_oldest(machine.driver, driver);
  }
  for (Device& chip : chips) {
    chip.index = static_cast<int>(machine.devices.size());
    machine.devices.push_back(chip);
  }
}

Machine parse_csv(std::string_view text) {
  struct Line {
    int number;
    Strings cells;
  };
  std::vector<Line> lines;
  const std::string_view end = contains(text, "\n") ? "\n" : "\r";
  for (int number = 1; !text.empty(); ++number, text = after(text, end)) {
    const std::string_view line = text.substr(0, text.find(end));
    const std::string_view content = trim(line, " \t\r,;|\"\x1A");
    if (!content.empty() && content[0] != '#') lines.push_back({number, cells_of(line)});
  }
  // Whatever stands above a header is a title, or the prompt that the output was copied with.
  const auto is_header = [](const Line& line) {
    return header_columns(line.cells) && !contains(join(line.cells, ","), "--query-gpu");
  };
  const auto header = std::find_if(lines.begin(), lines.end(), is_header);
  const auto is_title = [](const Line& line) {
    return line.cells.size() < 2 || !parse_capability(line.cells[1]);
  };
  if (header != lines.end()) {
    lines.erase(std::remove_if(lines.begin(), header, is_title), header);
  }
  Machine machine;
  Columns columns;
  for (const Line& line : lines) {
    if (is_header(line)) {
      columns = header_columns(line.cells).value_or(columns);
    } else {
      add_row(machine, line.cells, columns, "line " + decimal(line.number));
    }
  }
  return machine;
}

Machine parse_json(std::string_view text) {
  const Json json = Json::parse(text);
  Machine machine = machine_from_json(json);
  const std::string& cuda = json["driver"]["cuda"].text();
  if (!cuda.empty()) parse_driver(cuda, "the driver's \"cuda\"");
  if (machine.driver && !machine.driver->cuda && !machine.driver->release.text.empty()) {
    machine.driver = parse_driver(machine.driver->release.text, "the driver's \"version\"");
  }
  return machine;
}

}  // namespace

Machine machine_from_json(const Json& json) {
  if (json["devices"].kind() != Json::Kind::kArray) fail({"it has no \"devices\" list"});
  Machine machine;
  machine.simulated = json["simulated"].is_true();
  if (const Json& driver = json["driver"]; !driver.is_null()) {
    machine.driver = Driver{driver["version"].text(), parse_version(driver["cuda"].text())};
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

Machine parse_machine(std::string_view text) {
  Machine machine;
  try {
    text = trim(text, " ");
    machine = starts_with(trim(text), "{") ? parse_json(text) : parse_csv(plain_typography(text));
  } catch (const Error& error) {
    fail({"is not a machine file: ", split(error.what(), "\n").front()});
  }
  if (machine.capabilities().empty()) fail({"lists no GPU"});
  machine.from_files = true;
  return machine;
}

Machine read_machine_file(const std::string& path, std::string_view origin) {
  try {
    return parse_machine(read_saved_text(path));
  } catch (const Error& error) {
    fail({origin, ": ", printable(path), " ", trim(error.what(), "."),
          ".\nFix: on a machine with the GPUs, save the output of either command:\n",
          "  torch-arch-guard devices --json\n",
          "  nvidia-smi --query-gpu=name,compute_cap,driver_version --format=csv"});
  }
}

Machine merge_machines(const std::vector<Machine>& machines) {
  Machine merged;
  merged.simulated = true;
  for (const Machine& machine : machines) {
    keep_oldest(merged.driver, machine.driver);
    merged.from_files = merged.from_files || machine.from_files;
    for (const Device& device : machine.devices) {
      const auto same = [&](const Device& other) {
        return other.capability == device.capability && other.name == device.name;
      };
      if (!device.capability || std::any_of(merged.devices.begin(), merged.devices.end(), same)) {
        continue;
      }
      const int index = static_cast<int>(merged.devices.size());
      merged.devices.push_back({index, device.name, device.capability, ""});
    }
  }
  return merged;
}

Machine read_machine_files(const Strings& paths, std::string_view origin) {
  std::vector<Machine> machines;
  machines.reserve(paths.size());
  for (const std::string& path : paths) machines.push_back(read_machine_file(path, origin));
  return merge_machines(machines);
}

}  // namespace torch_arch_guard
