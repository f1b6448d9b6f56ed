#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

/// GPUs as people save them: see docs/machine-files.md. A line that may stand for a GPU or a driver
/// is read or refused, never passed over.
namespace torch_arch_guard {

/// The inverse of `to_json`.
Machine machine_from_json(const Json& json);

/// One machine for each driver, with one device for each kind of GPU. Throws Error, whose text
/// continues a sentence that starts with the file's name.
std::vector<Machine> parse_machines(std::string_view text);

/// These throw Error, with the fix. `origin` names the option that gave the path, which may be a
/// pipe, or "-" for standard input.
std::string machine_file_text(const std::string& path, std::string_view origin);
std::vector<Machine> machines_in_file(std::string_view text, const std::string& path,
                                      std::string_view origin);
std::vector<Machine> read_machine_file(const std::string& path, std::string_view origin);

/// What one build must serve: every kind of GPU, under the oldest of the drivers.
Machine merge_machines(const std::vector<Machine>& machines);
Machine read_machine_files(const Strings& paths, std::string_view origin);

/// For a device without a capability: that nothing can be said of it.
std::string unknown_gpu_notice(const Device& device);

}  // namespace torch_arch_guard
