// This header reads machine files, which are saved lists of GPUs and drivers (see
// docs/machine-files.md). A line that may name a GPU or a driver is either read or reported as an
// error, and never skipped.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Reads a machine from the JSON that `to_json` writes. Throws Error if the JSON is malformed.
Machine machine_from_json(const Json& json);

/// Parses the text of a machine file into one machine for each driver, with one device for each
/// kind of GPU. Throws Error for bad input; the caller should put the file's name before the
/// message.
std::vector<Machine> parse_machines(std::string_view text);

/// Returns the text of the machine file at `path`, which may be a pipe, or "-" for standard input.
/// Throws Error with the fix. `origin` names the option that gave the path.
std::string machine_file_text(const std::string& path, std::string_view origin);
/// Parses `text` as `parse_machines` does, but its errors name `origin` and `path` and give the
/// fix.
std::vector<Machine> machines_in_file(std::string_view text, const std::string& path,
                                      std::string_view origin);
/// Reads and parses the machine file at `path`. Throws Error with the fix.
std::vector<Machine> read_machine_file(const std::string& path, std::string_view origin);

/// Returns the one machine that a build for all of `machines` must support. It has every kind of
/// GPU, and the oldest of the drivers.
Machine merge_machines(const std::vector<Machine>& machines);
/// Reads the machine files at `paths`, and merges their machines with `merge_machines`.
Machine read_machine_files(const Strings& paths, std::string_view origin);

/// Returns the notice that a device is left out because its compute capability is unknown.
std::string unknown_gpu_notice(const Device& device);

}  // namespace torch_arch_guard
