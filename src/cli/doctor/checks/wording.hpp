#pragma once

#include <string>
#include <vector>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"
#include "common/util/shell_commands.hpp"

/// Wording that several checks share.
namespace torch_arch_guard::doctor {

/// "GPU 0: GeForce GT 730, compute capability 3.5", one line for each kind of GPU.
Strings describe_gpus(const std::vector<Device>& devices);
/// "7.5 and 8.6".
std::string list_capabilities(const std::vector<Device>& devices);

/// Makes it a finding about that package.
Finding about(const Extension& extension, Finding finding);

}  // namespace torch_arch_guard::doctor
