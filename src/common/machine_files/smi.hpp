#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

/// Single lines of nvidia-smi's output.
namespace torch_arch_guard::smi {

/// The name in a GPU's row of the table, or in a line of `nvidia-smi -L`. Empty for any other line.
std::string_view gpu_in_table(std::string_view line);
std::string_view gpu_in_list(std::string_view line);
/// The table has little room for a name.
inline bool is_cut(std::string_view name) { return ends_with(name, "..."); }
/// As `known_chips`, for a name that may be cut.
std::vector<Device> chips_named(const std::string& name);

/// The version in the table's first line. Empty for any other line.
std::string_view driver_in_banner(std::string_view line);
/// Its CUDA is the one that the line states, as a compat package raises it above the branch's.
/// Throws Error, which names `origin`, for a version that is none.
Driver read_banner(std::string_view line, std::string_view origin);

}  // namespace torch_arch_guard::smi
