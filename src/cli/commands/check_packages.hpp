#pragma once

#include <string>
#include <vector>

#include "cli/commands/machines.hpp"
#include "cli/commands/output.hpp"
#include "cli/inspect/package_verdict.hpp"

/// What `check` says of each package as a whole.
namespace torch_arch_guard::cli {

struct PackageResult {
  const PackageFiles* package;
  const NamedMachine* machine;
  std::vector<PackageVerdict> verdicts;  ///< one for each of the machine's devices
  Json remedy;
  std::string fix;  ///< empty if it needs none, or if nothing says who could rebuild it

  bool runs() const;
};

/// Package by package, and for each machine by machine.
std::vector<PackageResult> judge_packages(const std::vector<PackageFiles>& packages,
                                          const std::vector<NamedMachine>& machines);

Json to_json(const PackageResult& result);
void print_summaries(const std::vector<PackageResult>& results, Style style);
void print_package_table(const std::vector<PackageResult>& results,
                         const std::vector<NamedMachine>& machines, Style style);
void print_fixes(const std::vector<PackageResult>& results, Style style);

}  // namespace torch_arch_guard::cli
