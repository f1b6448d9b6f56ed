// Implements the `pick` subcommand, which prints the device that a program should use.
#include "cli/doctor/checks/pick.hpp"

#include <utility>

#include "cli/commands/output.hpp"
#include "cli/doctor/checks/module_decision.hpp"
#include "runtime/verdict/report.hpp"

namespace torch_arch_guard::cli {

int run_pick(const PickOptions& options, Style style) {
  const doctor::Environment env = doctor::read_environment({options.python, options.modules});
  const doctor::Pick pick = pick_device(env);
  const std::string device = pick.device ? "cuda:" + decimal(pick.device->index) : "cpu";
  if (style != Style::kJson) {
    if (env.machine.simulated) print_error("the machine is simulated");
    if (!pick.reason.empty()) print_error(pick.reason);
    print_line(device);
    return kFine;
  }
  Json modules = Json::array();
  for (const doctor::Extension& module : env.extensions) {
    const doctor::ModuleDecision decision = decide_module(env, module);
    Json entry = Json::object();
    entry.set("refuse", Json::boolean(decision.refuse)).set("message", decision.message);
    entry.set("links_torch", Json::boolean(module.links_torch()));
    entry.set("checks_itself", Json::boolean(decision.checks_itself));
    modules.add(entry.set("report", to_json(judge_extension(env, module))));
  }
  Json json = Json::object();
  json.set("device", device).set("reason", pick.reason).set("modules", std::move(modules));
  json.set("driver_hangs", Json::boolean(!env.health.no_answer.empty()));
  print_line(json.set("simulated", Json::boolean(env.machine.simulated)).dump(true));
  return kFine;
}

}  // namespace torch_arch_guard::cli
