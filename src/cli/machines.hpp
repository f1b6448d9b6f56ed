#pragma once

#include <optional>
#include <string>

#include "machine/machine.hpp"

namespace torch_arch_guard::cli {

/// The machine that --gpu and --driver describe; this one, where they are silent. A name that
/// covers several chips gives a device for each. Throws Error if there is no GPU to ask about.
Machine machine_in_question(const Strings& gpus, const std::optional<std::string>& driver);

}  // namespace torch_arch_guard::cli
