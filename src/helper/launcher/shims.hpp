#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "helper/launcher/command.hpp"

/// What lets a source that was written for torch 1.x compile unedited. See docs/run.md.
namespace torch_arch_guard::compile {

/// Whether C++ text uses what the stand-ins supply.
bool uses_removed_names(std::string_view text);
/// The same for a source and the project's headers that it includes. `torch` is its directory.
bool seems_legacy(const Command& command, const std::string& torch);
/// Whether a compiler's complaint is about such a name.
bool misses_removed_names(std::string_view output);

/// `directory` holds the stand-ins. They come last, so that what torch still has is torch's.
Strings stand_in_flags(const std::string& directory);

/// Why an error that the stand-ins leave cannot be helped. Empty for any other error.
std::string explain_lost_api(std::string_view error);

}  // namespace torch_arch_guard::compile
