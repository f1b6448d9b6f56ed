// This header contains the formatting helpers that several checks share.
#pragma once

#include <string>
#include <vector>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"
#include "common/util/shell_commands.hpp"

namespace torch_arch_guard::doctor {

/// Returns one line for each kind of GPU, such as "GPU 0: GeForce GT 730, compute capability 3.5".
Strings describe_gpus(const std::vector<Device>& devices);
/// Returns the distinct compute capabilities of the devices, such as "7.5 and 8.6".
std::string list_capabilities(const std::vector<Device>& devices);

/// Returns `finding` with the extension as its subject. The finding becomes tentative if the
/// extension may be unused.
Finding about_extension(const Extension& extension, Finding finding);

}  // namespace torch_arch_guard::doctor
