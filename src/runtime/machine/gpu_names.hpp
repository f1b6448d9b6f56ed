// This file finds the compute capability of a GPU that is given by name, such as "RTX 3090", using
// runtime/tables/gpus.inc.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// Extracts the GPU's name from a line of `nvidia-smi -L` ("GPU 0: Tesla T4 (UUID: ...)") or of
/// lspci ("... GK208B [GeForce GT 730]").
std::string_view name_in_listing(std::string_view line);

/// Returns the chips that a compute capability or a GPU name may mean, lowest first. A name can
/// mean several: "GT 730" was sold as both 2.1 and 3.5.
std::vector<Device> known_chips(std::string_view text);
/// Returns `known_chips(text)`, but throws an Error that suggests similar names if there are none.
/// `origin` names the input in that message.
std::vector<Device> find_gpu(std::string_view text, std::string_view origin);
/// Returns the compute capability for a name that nvidia-smi has truncated, provided that all GPUs
/// whose names start that way have the same one.
std::optional<Arch> capability_of_truncated_name(std::string_view name);

/// Parses a list of GPUs such as "3.5, RTX 3090" or "7.5 8.6", and returns the result of `find_gpu`
/// for each item.
std::vector<std::vector<Device>> find_gpus(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
