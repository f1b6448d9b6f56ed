#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

/// Machines saved by `devices --json` or by nvidia-smi. See docs/doctor.md.
namespace torch_arch_guard {

/// The inverse of `to_json`.
Machine machine_from_json(const Json& json);
/// Throws Error, whose text continues a sentence that starts with the file's name.
Machine parse_machine(std::string_view text);
/// Throws Error, with the fix. `origin` names the option that gave the path.
Machine read_machine_file(const std::string& path, std::string_view origin);

/// What one build must serve: every kind of GPU, under the oldest of the drivers.
Machine merge_machines(const std::vector<Machine>& machines);
Machine read_machine_files(const Strings& paths, std::string_view origin);

}  // namespace torch_arch_guard
