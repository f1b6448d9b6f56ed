// This header computes and prints the `check` command's verdicts for whole packages.

#pragma once

#include <string>
#include <vector>

#include "cli/commands/machines.hpp"
#include "cli/commands/output.hpp"
#include "cli/inspect/package_verdict.hpp"

namespace torch_arch_guard::cli {

/// PackageResult stores the verdicts for one package on one machine, and the fix.
struct PackageResult {
  const PackageFiles* package;
  const NamedMachine* machine;
  std::vector<PackageVerdict> verdicts;  ///< one verdict for each of the machine's devices
  Json remedy;
  /// The fix; empty if the package needs none, or if it is unknown who could rebuild the package.
  std::string fix;

  bool runs() const;
};

/// Judges every package on every machine. The results are ordered by package, and then by machine.
std::vector<PackageResult> judge_packages(const std::vector<PackageFiles>& packages,
                                          const std::vector<NamedMachine>& machines);

Json to_json(const PackageResult& result);
/// Prints one sentence for each package and GPU.
void print_summaries(const std::vector<PackageResult>& results, Style style);
/// Prints a table with a row for each package and a column for each GPU, followed by the failures.
void print_package_table(const std::vector<PackageResult>& results,
                         const std::vector<NamedMachine>& machines, Style style);
void print_fixes(const std::vector<PackageResult>& results, Style style);

}  // namespace torch_arch_guard::cli
