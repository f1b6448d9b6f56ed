// This file parses the CSV form of a machine file, as `nvidia-smi --query-gpu` or a spreadsheet
// writes it.

#include <algorithm>

#include "common/machine_files/forms.hpp"
#include "common/machine_files/pci.hpp"
#include "common/util/strings.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/gpu_names.hpp"

namespace torch_arch_guard::machine_files {
namespace {

std::string cell_at(const Strings& cells, std::size_t column) {
  if (column >= cells.size()) return "";
  const std::string lower = lowercase(cells[column]);
  const std::string_view word = trim(lower, "[]");
  return word == "n/a" || word == "not supported" ? "" : cells[column];
}

bool looks_like_driver(const std::string& cell) {
  const int branch = parse_version(cell).value_or(Version{}).major;
  return is_driver_branch(branch) && cell.find_first_not_of("0123456789.") == cell.npos;
}

}  // namespace

Strings split_cells(std::string_view line) {
  // The separator is a comma only if the line has no other separator, because a spreadsheet that
  // uses semicolons or tabs may write 8,6 for 8.6.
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
  Columns columns = {Columns::kAbsent, Columns::kAbsent, Columns::kAbsent};
  columns.named = cells.size();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::string word = lowercase(cells[i]);
    word.erase(std::remove_if(word.begin(), word.end(), [](char c) { return !is_alphanumeric(c); }),
               word.end());
    // A cell that starts with a digit is no column's name. The line is then a data row, or has a
    // data row joined to it, so it is not accepted as a header.
    if (!word.empty() && is_digit(word[0])) return std::nullopt;
    if (word == "name" || word == "gpuname") columns.name = i;
    if (starts_with(word, "computecap")) columns.capability = i;
    if (word == "driverversion" || word == "driver") columns.driver = i;
    if (word == "pcideviceid") columns.pci_id = i;
  }
  if (columns.name == Columns::kAbsent && columns.capability == Columns::kAbsent) {
    return std::nullopt;
  }
  return columns;
}

GpuRow read_row(const Strings& cells, Columns columns, const std::string& where) {
  GpuRow gpu = {where, cell_at(cells, columns.name), cell_at(cells, columns.capability)};
  // Drivers before 510 cannot report compute_cap, so their users query only the GPU's name and the
  // driver's version. The second cell of such a row is the driver's version.
  if (columns.capability == 1 && columns.driver == 2 && cells.size() == 2 &&
      looks_like_driver(gpu.capability)) {
    columns.driver = 1;
    gpu.capability.clear();
  }
  if (const std::string version = cell_at(cells, columns.driver); !version.empty()) {
    gpu.driver = parse_driver(version, where);
  }
  gpu.pci_id = pci_id_in(cell_at(cells, columns.pci_id));
  // A driver version outside the driver's column is an error. It appears when a file without a
  // final newline was concatenated with the next, and a GPU would then be missed.
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const bool is_read = i == columns.driver || i == columns.capability;
    // In a column that the header names, a number such as 250.00 may be a power limit. There, only
    // a number with three parts, such as 535.104.05, is taken for a driver version.
    const std::size_t least_parts = i < columns.named ? 3 : 2;
    // A spreadsheet treats a node prefix, such as "node01: ", as part of the first cell.
    const std::string value(trim(contains(cells[i], ": ") ? after(cells[i], ": ") : cells[i]));
    if (is_read || !looks_like_driver(value) || split(value, ".").size() < least_parts) continue;
    fail({where, ": the driver ", quote(cells[i]), " is not in the driver's column"});
  }
  return gpu;
}

bool mentions_brand_or_driver(std::string_view text) {
  const std::string lower = lowercase(text);
  const std::vector<std::string_view> words = split(lower, " \t,;:|\"()");
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (contains(words[i], ".") && looks_like_driver(std::string(words[i]))) return true;
    const bool is_brand =
        is_one_of(words[i], {"nvidia", "tesla", "geforce", "quadro", "rtx", "gtx"});
    const std::string_view next = i + 1 < words.size() ? words[i + 1] : "";
    if (is_brand && std::any_of(next.begin(), next.end(), is_digit)) return true;
  }
  return false;
}

bool mentions_gpu(const Strings& cells) {
  return std::any_of(cells.begin(), cells.end(), [](const std::string& cell) {
    return looks_like_driver(cell) || mentions_brand_or_driver(cell) || !known_chips(cell).empty();
  });
}

}  // namespace torch_arch_guard::machine_files
