// This header declares the parsers for the formats that a machine file may mix. It is private to
// this directory, and its parsers throw Error for bad input.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/machine_files/gpu_inventory.hpp"

namespace torch_arch_guard::machine_files {

// lines.cpp
/// Reads a whole machine file into `inventory`, working out which node wrote each line and in which
/// format.
void read_lines(std::string_view text, GpuInventory& inventory);

// json_forms.cpp
/// Reads the output of `devices --json` or `kubectl get nodes -o json`, or an array of either, into
/// `inventory`. `where` names the text in errors.
void read_json(std::string_view text, const std::string& where, GpuInventory& inventory);

// csv.cpp
/// Columns stores the index of each known column of a CSV file. The defaults, used for a file
/// without a header, follow the query name,compute_cap,driver_version.
struct Columns {
  static constexpr std::size_t kAbsent = SIZE_MAX;
  std::size_t name = 0;
  std::size_t capability = 1;
  std::size_t driver = 2;
  std::size_t pci_id = kAbsent;
  std::size_t named = 0;  ///< the number of columns in the header; 0 without a header
};
/// Splits a CSV line into trimmed cells. It detects the separator, and turns decimal commas into
/// points.
Strings split_cells(std::string_view line);
/// Returns the columns that a header row names, or nothing if `cells` is not a header row.
std::optional<Columns> header_columns(const Strings& cells);
/// Parses one CSV row as a GPU. `where` names the line in errors.
GpuRow read_row(const Strings& cells, Columns columns, const std::string& where);
/// Returns whether `text` has a driver version, or a GPU brand followed by a model number.
bool mentions_brand_or_driver(std::string_view text);
/// Returns whether any cell is a known GPU name, or looks like a GPU name or a driver version.
bool mentions_gpu(const Strings& cells);

}  // namespace torch_arch_guard::machine_files
