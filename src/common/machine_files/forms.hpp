#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/machine_files/gpu_inventory.hpp"

/// The forms that a machine file may mix, for this directory only. All throw Error.
namespace torch_arch_guard::machine_files {

// lines.cpp
/// Sorts out a whole file: which node wrote each line, and in which form.
void read_lines(std::string_view text, Census& census);

// json_forms.cpp
/// `devices --json`, `kubectl get nodes -o json`, or an array of either.
void read_json(std::string_view text, const std::string& where, Census& census);

// csv.cpp
/// Without a header, the order is that of the documented query.
struct Columns {
  static constexpr std::size_t kAbsent = SIZE_MAX;
  std::size_t name = 0;
  std::size_t capability = 1;
  std::size_t driver = 2;
  std::size_t pci_id = kAbsent;
  std::size_t named = 0;  ///< how many the header has
};
Strings cells_of(std::string_view line);
/// Empty unless the cells are a header.
std::optional<Columns> header_columns(const Strings& cells);
Sighting read_row(const Strings& cells, Columns columns, const std::string& where);
bool names_brand_or_driver(std::string_view text);
/// Whether a cell is a GPU, or looks like one, or like a driver.
bool mentions_gpu(const Strings& cells);

}  // namespace torch_arch_guard::machine_files
