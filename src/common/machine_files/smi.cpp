#include "common/machine_files/smi.hpp"

#include <vector>

#include "common/util/strings.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/gpu_names.hpp"

namespace torch_arch_guard::smi {
namespace {

std::string_view version_after(std::string_view line, Pieces labels) {
  if (!contains(line, "NVIDIA-SMI ")) return "";
  for (const std::string_view label : labels) {
    const std::vector<std::string_view> words = split(after(line, label), " \t|");
    if (!words.empty() && is_digit(words[0][0])) return words[0];
  }
  return "";
}

}  // namespace

std::string_view gpu_in_table(std::string_view line) {
  // Two kinds of rows are rejected: a process's row has one cell, and a MIG instance's row has only
  // numbers in its first cell.
  const std::vector<std::string_view> cells = split(trim(line), "|");
  if (!starts_with(trim(line), "|") || cells.size() < 2) return "";
  std::string_view cell = trim(cells[0]);
  if (!take_number(cell) || cell.find_first_of(" \t") != 0) return "";
  const std::size_t last = cell.find_last_of(" \t");
  if (!is_one_of(lowercase(cell.substr(last + 1)),
                 {"off", "on", "wddm", "tcc", "mcdm", "n/a", "err!"})) {
    return "";
  }
  return trim(cell.substr(0, last));
}

std::string_view gpu_in_list(std::string_view line) {
  std::string_view rest = line;
  if (!take_prefix(rest, "GPU ") || !take_number(rest) || !starts_with(rest, ": ")) return "";
  return trim(name_in_listing(line));
}

std::vector<Device> chips_named(const std::string& name) {
  if (!is_cut(name)) return known_chips(name);
  const std::optional<Arch> arch = capability_of_truncated_name(name);
  if (!arch) return {};
  return {{0, name, arch, ""}};
}

std::string_view driver_in_banner(std::string_view line) {
  return version_after(line, {"Driver Version:", "KMD Version:", "NVIDIA-SMI "});
}

Driver read_banner(std::string_view line, std::string_view origin) {
  Driver driver = parse_driver(driver_in_banner(line), origin);
  const std::string_view cuda = version_after(line, {"CUDA Version:", "CUDA UMD Version:"});
  if (!cuda.empty()) driver.cuda = parse_driver(cuda, origin).cuda;
  return driver;
}

}  // namespace torch_arch_guard::smi
