// This file implements the `check` command, which reports whether packages and files run on given
// GPUs.

#include <algorithm>
#include <cstddef>
#include <utility>

#include "cli/commands/arch_option.hpp"
#include "cli/commands/check_packages.hpp"
#include "cli/commands/files.hpp"
#include "cli/commands/inputs.hpp"
#include "cli/commands/machines.hpp"
#include "cli/inspect/gate.hpp"
#include "cli/inspect/kernel_names.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/machine_files/machine_file.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::cli {
namespace {

// Result stores the verdict for one file on one GPU.
struct Result {
  std::size_t file;  // the file's index in the inventory
  const NamedMachine* machine;
  const Device* device;
  FileVerdict verdict;
  // With --kernels, the kernels that cannot run; with --kernel, the kernels that match.
  Strings kernels;
};

// Returns a fake file with one fatbin for the list given to --archs, so that the list is judged
// like any other file.
Contents arch_list_as_file(const std::string& text) {
  const Spec spec = parse_spec(text, "--archs");
  if (!spec.keywords.empty()) {
    fail({"--archs is ", quote(text), ", which depends on a machine or a toolkit.\n",
          "Fix: list the archs, as in \"7.5 8.6+PTX\"; for torch's own, pass --package torch."});
  }
  Contents file;
  file.path = to_spec(spec.images);
  file.owner = {Owner::Kind::kLoose, "the arch list", file.path};
  std::vector<FatbinEntry>& entries = file.units.emplace_back().fatbin.entries;
  for (const Image& image : spec.images) entries.push_back({image});
  return file;
}

Inventory read_files_to_check(const CheckOptions& options, const Machine& machine) {
  const bool names = options.kernels || options.kernel;
  Inventory inventory = read_inputs(
      options.inputs, {names ? Depth::kKernelNames : Depth::kKernels, machine.capabilities(), {}});
  if (options.archs)
    inventory.files.push_back(arch_list_as_file(arch_list_from(*options.archs, "--archs")));
  if (!options.kernel) return inventory;
  std::vector<Contents> matching;
  for (Contents& file : inventory.files) {
    if (keep_matching_kernels(file, *options.kernel)) matching.push_back(std::move(file));
  }
  if (matching.empty() && inventory.errors.empty()) {
    fail({"no kernel matches ", quote(*options.kernel),
          ".\nFix: give a shorter part of its name, or more files to look in."});
  }
  inventory.files = std::move(matching);
  return inventory;
}

std::vector<Result> judge_all(const CheckOptions& options, const Inventory& inventory,
                              const std::vector<NamedMachine>& machines) {
  std::vector<Result> results;
  for (std::size_t i = 0; i < inventory.files.size(); ++i) {
    const Contents& file = inventory.files[i];
    std::vector<const CodeUnit*> all;
    all.reserve(file.units.size());
    for (const CodeUnit& unit : file.units) all.push_back(&unit);
    for (const NamedMachine& named : machines) {
      for (const Device& device : named.machine.devices) {
        const Arch gpu = device.capability.value_or(Arch{});
        FileVerdict verdict = judge_file(file, gpu, named.machine.driver_mode());
        Strings kernels =
            demangled_kernels(options.kernel && !options.kernels ? all : verdict.failing);
        results.push_back({i, &named, &device, std::move(verdict), std::move(kernels)});
      }
    }
  }
  return results;
}

void print_json(const CheckOptions& options, const Inventory& inventory, const Machine& machine,
                const std::vector<Result>& results, const std::vector<PackageResult>& packages,
                const std::vector<StrictFailure>& failures) {
  Json list = Json::array();
  for (const Result& result : results) {
    const Contents& file = inventory.files[result.file];
    const FileVerdict& verdict = result.verdict;
    Json json = Json::object();
    json.set("path", file.path).set("gpu", to_string(result.device->capability.value_or(Arch{})));
    json.set("status", name_in(kStatusNames, verdict.status)).set("reason", verdict.reason);
    json.set("name", Json::optional(result.device->name))
        .set("certain", Json::boolean(verdict.certain));
    json.set("fatbins", Json::number(static_cast<long long>(verdict.judged)));
    json.set("lacking", Json::number(static_cast<long long>(verdict.failing.size())));
    json.set("machine", Json::optional(result.machine->file));
    json.set("driver", result.machine->driver_json());
    json.set("manifest_problems", file.manifest_problems);
    if (options.kernels || options.kernel) json.set("kernels", result.kernels);
    list.add(std::move(json));
  }
  Json package_list = Json::array();
  for (const PackageResult& package : packages) package_list.add(to_json(package));
  Json json = Json::object();
  json.set("packages", std::move(package_list)).set("results", std::move(list));
  add_problems(json, inventory);
  Json failed = Json::array();
  for (const StrictFailure& one : failures) {
    failed.add(Json::object().set("path", one.path).set("reason", one.reason).set("fix", one.fix));
  }
  json.set("strict_failures", std::move(failed));
  json.set("driver", to_json(machine)["driver"]).set("simulated", Json::boolean(machine.simulated));
  print_line(json.dump(true));
}

void print_kernels(const CheckOptions& options, const Result& result, const std::string& name,
                   Style style) {
  constexpr std::size_t kMostMatches = 10;
  const std::size_t shown = options.kernels ? result.kernels.size() : kMostMatches;
  const std::string title = options.kernels ? concat({"Kernels of ", name, " that cannot run on ",
                                                      result.machine->label(*result.device), ":"})
                                            : concat({"Matching kernels of ", name, ":"});
  const char* bullet = style == Style::kMarkdown ? "- " : "  ";
  print_line("\n" + literal(title, style));
  for (std::size_t i = 0; i < std::min(shown, result.kernels.size()); ++i) {
    print_line(bullet + literal(result.kernels[i], style));
  }
  if (result.kernels.size() > shown) print_line(bullet + and_more(result.kernels.size() - shown));
}

void print_drivers(const std::vector<NamedMachine>& machines, Style style) {
  bool any = false;
  for (const NamedMachine& named : machines) {
    const Machine& machine = named.machine;
    if ((machine.simulated || machine.driver) && !std::exchange(any, true)) print_line("");
    if (machine.simulated) print_line("This machine is simulated.");
    if (!machine.driver) continue;
    print_line(concat({"With ", describe(*machine.driver), named.file.empty() ? "" : " in ",
                       literal(named.file, style), "."}));
  }
}

void print_files(const CheckOptions& options, const Inventory& inventory,
                 const std::vector<Result>& results, Style style) {
  const Strings names = print_common_directory(inventory, style);
  std::vector<Row> rows = {{{"file"}, {"GPU"}, {"status"}, {"reason"}}};
  for (const Result& result : results) {
    const Status status = result.verdict.status;
    rows.push_back({{names[result.file]},
                    {result.machine->label(*result.device)},
                    {std::string(name_in(kStatusNames, status)), colour_of(status)},
                    {result.verdict.reason}});
  }
  print_table(rows, style);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = results[i];
    const bool repeats = !options.kernels && i > 0 && results[i - 1].file == result.file;
    if (!result.kernels.empty() && !repeats)
      print_kernels(options, result, names[result.file], style);
  }
}

Gate gate_of(const CheckOptions& options) { return {options.strict, options.kernel.has_value()}; }

std::vector<StrictFailure> strict_failures(const CheckOptions& options, const Inventory& inventory,
                                           const std::vector<PackageFiles>& packages,
                                           const std::vector<Result>& results) {
  std::vector<JudgedFile> judged;
  judged.reserve(results.size());
  for (const Result& result : results) {
    judged.push_back(
        {&inventory.files[result.file], result.machine->label(*result.device), &result.verdict});
  }
  return gate_of(options).strict_failures(inventory, packages, judged);
}

// Prints the reasons why --strict fails. Consecutive failures with the same fix are grouped, and
// the fix is printed once after each group.
void print_strict_failures(const std::vector<StrictFailure>& failures, Style style) {
  constexpr std::size_t kMostWithOneFix = 5;
  const char* bullet = style == Style::kMarkdown ? "- " : "  ";
  for (auto first = failures.begin(); first != failures.end();) {
    const auto has_other_fix = [&](const StrictFailure& one) { return one.fix != first->fix; };
    const auto end = std::find_if(first, failures.end(), has_other_fix);
    const auto count = static_cast<std::size_t>(end - first);
    print_line("\n--strict fails:");
    const auto last = first + static_cast<std::ptrdiff_t>(std::min(count, kMostWithOneFix));
    for (auto one = first; one != last; ++one) {
      print_line(bullet + literal(concat({one->path, " ", one->reason}), style));
    }
    if (count > kMostWithOneFix) print_line(bullet + and_more(count - kMostWithOneFix));
    print_line((style == Style::kMarkdown ? "\nFix: " : "Fix: ") + literal(first->fix, style));
    first = end;
  }
}

// Prints the verdicts of the packages, and then those of the files. All files are listed if they
// are few or the options ask about them, and otherwise only the files that fail.
void print_report(const CheckOptions& options, const Inventory& inventory,
                  const std::vector<NamedMachine>& machines, std::vector<Result> results,
                  const std::vector<PackageResult>& packages, bool as_table, Style style) {
  constexpr std::size_t kMostRows = 24;
  if (as_table) {
    print_package_table(packages, machines, style);
  } else {
    print_summaries(packages, style);
  }
  print_drivers(machines, style);
  const bool all_files = options.inputs.files || options.kernels || options.kernel ||
                         (!as_table && results.size() <= kMostRows);
  const auto is_left_out = [&](const Result& result) {
    return !all_files && gate_of(options).admits(inventory.files[result.file], result.verdict);
  };
  results.erase(std::remove_if(results.begin(), results.end(), is_left_out), results.end());
  if (!results.empty()) {
    print_line("");
    print_files(options, inventory, results, style);
  }
  if (!all_files) print_files_hint(inventory);
  print_problems(inventory, style);
  if (!as_table) print_fixes(packages, style);
}

}  // namespace

int run_check(const CheckOptions& options, Style style) {
  if (options.inputs.paths.empty() && options.inputs.packages.empty() && !options.archs) {
    fail(
        {"nothing to check.\nFix: name a file, a wheel or a directory, or pass --package or "
         "--archs."});
  }
  const std::vector<NamedMachine> machines = target_machines(options.machines);
  std::vector<Machine> all;
  all.reserve(machines.size());
  for (const NamedMachine& named : machines) all.push_back(named.machine);
  Machine machine = all.size() == 1 ? all[0] : merge_machines(all);
  machine.simulated = any_is_simulated(machines);
  if (machine.devices.empty()) {
    fail({"no GPU is visible here.\nFix: say which to ask about, as in --gpu 8.6 or ",
          "--gpu \"RTX 3090\"; add --driver 535 to check the driver too."});
  }
  const Inventory inventory = read_files_to_check(options, machine);
  const std::vector<Result> results = judge_all(options, inventory, machines);
  // With --kernel, only the matching kernels are judged, so no verdicts for whole packages are
  // computed.
  const std::vector<PackageFiles> package_files =
      options.kernel ? std::vector<PackageFiles>() : packages_of(inventory);
  const std::vector<PackageResult> packages = judge_packages(package_files, machines);
  const std::vector<StrictFailure> failures =
      strict_failures(options, inventory, package_files, results);
  if (style == Style::kJson) {
    print_json(options, inventory, machine, results, packages, failures);
  } else {
    print_report(options, inventory, machines, results, packages,
                 wants_package_table(package_files), style);
    print_strict_failures(failures, style);
  }
  if (!inventory.errors.empty() || any_is_incomplete(machines)) return kBadInput;
  const Gate gate = gate_of(options);
  const auto passes = [&](const Result& result) {
    return gate.admits(inventory.files[result.file], result.verdict);
  };
  const auto runs = [](const PackageResult& package) { return package.runs(); };
  const bool is_fine = failures.empty() && std::all_of(results.begin(), results.end(), passes) &&
                       std::all_of(packages.begin(), packages.end(), runs);
  return is_fine ? kFine : kCannotRun;
}

}  // namespace torch_arch_guard::cli
