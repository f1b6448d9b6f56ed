#pragma once

#include <string>

#include "runtime/support/text.hpp"

/// The end of a target whose sources went through helper/launcher/launcher.hpp. Linux only.
namespace torch_arch_guard {

/// Says how its sources went.
void report_statistics(const std::string& directory, const std::string& name);

/// Runs the linker where no command can follow it, then tallies and verifies. Returns its exit
/// code.
int launch_linker(const std::string& directory, const std::string& name, const Strings& command);

}  // namespace torch_arch_guard
