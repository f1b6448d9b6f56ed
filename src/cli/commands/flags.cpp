// This file implements the `flags` command, which prints nvcc's -gencode flags for the target GPUs.

#include "cli/commands/arch_option.hpp"
#include "cli/commands/commands.hpp"
#include "cli/commands/machines.hpp"
#include "cli/commands/output.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/arch_plan/requested_archs.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/machine_files/machine_file.hpp"
#include "common/pyenv/python.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "runtime/machine/probe.hpp"

namespace torch_arch_guard::cli {
namespace {

// Returns the installed libtorch if the arch list in effect has the keyword `torch`. Otherwise
// Python is not searched for torch.
std::optional<Libtorch> torch_for(const FlagsOptions& options, const Request& request) {
  // Parsing --arch here also rejects a blank value, which would otherwise be treated as absent.
  if (options.arch && parse_spec(*options.arch, "--arch").has(Keyword::kKeep)) {
    fail({"--arch is keep, but there is no project whose flags could be kept.\n",
          "Fix: give archs, or use torch-arch-guard run --arch keep."});
  }
  const RequestedArchs* requested = winning_arch_list(request);
  if (requested == nullptr) return std::nullopt;
  if (!parse_spec(requested->spec, requested->origin).has(Keyword::kTorch)) return std::nullopt;
  return read_libtorch(locate_package(options.python, "torch").front());
}

Machine machine_for(const FlagsOptions& options, const BuildEnvironment& environment) {
  if (!options.machine_files.empty()) return read_machine_files(options.machine_files, "--machine");
  if (environment.machine_files.empty()) return probe(Probe::kTool);
  return read_machine_files(environment.machine_files, kMachinesVariable);
}

Toolkit toolkit_for(const FlagsOptions& options, const Machine& machine) {
  if (!options.nvcc.empty()) return query_toolkit(options.nvcc);
  // The first toolkit that is found is used, rather than the best for these GPUs, because the user
  // will pass the flags to whichever nvcc the environment selects.
  const std::vector<Toolkit> installed = find_toolkits();
  if (installed.empty()) {
    fail({"no nvcc was found.\nFix: ", toolkit_to_install(machine, nullptr), ", or pass --nvcc."});
  }
  return installed.front();
}

}  // namespace

int run_flags(const FlagsOptions& given, Style style) {
  FlagsOptions options = given;
  if (options.arch) options.arch = arch_list_from(*options.arch, "--arch");
  BuildEnvironment environment = read_build_environment();
  // The --arch of `flags` overrides the --arch of any enclosing `run`.
  if (options.arch) environment.run_arch = *options.arch;
  const Request request = rank_arch_lists({}, environment);
  const std::optional<Libtorch> torch = torch_for(options, request);
  const Machine machine = machine_for(options, environment);
  const Toolkit toolkit = toolkit_for(options, machine);
  const Plan plan = make_plan(request, machine, toolkit, torch ? &*torch : nullptr);
  Strings flags = gencode_flags(plan);
  for (const std::string& flag : compression_flags(toolkit, machine)) flags.push_back(flag);

  if (style == Style::kJson) {
    Json json = Json::object();
    json.set("sass", names(plan.images, ImageKind::kSass));
    json.set("ptx", names(plan.images, ImageKind::kPtx));
    json.set("flags", flags).set("nvcc", toolkit.nvcc).set("rule", name_in(kRuleNames, plan.rule));
    json.set("notices", plan.notices).set("simulated", Json::boolean(machine.simulated));
    print_line(json.dump(true));
    return kFine;
  }
  if (machine.simulated) print_error("the machine is simulated");
  for (const std::string& notice : plan.notices) print_error(notice);
  print_line(join(flags, " "));
  return kFine;
}

}  // namespace torch_arch_guard::cli
