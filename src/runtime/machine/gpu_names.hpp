#pragma once

#include <string_view>
#include <vector>

#include "runtime/machine/machine.hpp"

namespace torch_arch_guard {

/// From "GPU 0: Tesla T4 (UUID: ...)" of nvidia-smi -L, or lspci's "... GK208B [GeForce GT 730]".
std::string_view name_in_listing(std::string_view line);

/// The chips that a capability or a name may mean, lowest first: "GT 730" is 2.1 or 3.5.
std::vector<Device> known_chips(std::string_view text);
/// Throws Error, with near names, if there are none. `origin` names the input in that message.
std::vector<Device> find_gpu(std::string_view text, std::string_view origin);
/// For a name that nvidia-smi cut short. Empty unless all GPUs that start so have one capability.
std::optional<Arch> capability_of_cut_name(std::string_view name);

/// One entry per GPU of a list such as "3.5, RTX 3090" or "7.5 8.6".
std::vector<std::vector<Device>> find_gpus(std::string_view text, std::string_view origin);

}  // namespace torch_arch_guard
