// This header parses single lines of nvidia-smi's output.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard::smi {

/// Returns the GPU name in a row of nvidia-smi's table, or "" if the line is not a GPU's row.
std::string_view gpu_in_table(std::string_view line);
/// Returns the GPU name in a line of `nvidia-smi -L`, or "" for any other line.
std::string_view gpu_in_list(std::string_view line);
/// Returns whether nvidia-smi truncated a GPU name to fit its table.
inline bool is_cut(std::string_view name) { return ends_with(name, "..."); }
/// Returns the chips that a GPU name may stand for, as `known_chips` does, but also accepts a
/// truncated name.
std::vector<Device> chips_named(const std::string& name);

/// Returns the driver version in the first line of nvidia-smi's table, or "" for any other line.
std::string_view driver_in_banner(std::string_view line);
/// Parses the driver in the first line of nvidia-smi's table. The CUDA version is taken from the
/// line, because a forward compatibility package raises it above the driver branch's usual version.
/// Throws Error, naming `origin`, if a version is malformed.
Driver read_banner(std::string_view line, std::string_view origin);

}  // namespace torch_arch_guard::smi
