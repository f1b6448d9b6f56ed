#pragma once

#include <string>
#include <vector>

#include "cli/machines.hpp"
#include "inspect/contents.hpp"
#include "runtime/support/json.hpp"

/// What `check` says of each installed package and guarded module as a whole. Other files are left
/// out, as nothing says who could rebuild them.
namespace torch_arch_guard::cli {

struct PackageResult {
  std::string heading;  ///< its name, and the machine's file
  std::string fix;      ///< empty if it needs none
  Json json;
};

std::vector<PackageResult> judge_packages(const Inventory& inventory,
                                          const std::vector<NamedMachine>& machines);

}  // namespace torch_arch_guard::cli
