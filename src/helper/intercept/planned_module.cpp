#include "helper/intercept/planned_module.hpp"

#include <string>
#include <vector>

#include "common/machine_files/machine_file.hpp"
#include "common/run_session/session.hpp"
#include "helper/intercept/target_environment.hpp"
#include "helper/intercept/torch_pins.hpp"

namespace torch_arch_guard {

void record_planned_module(const TargetRequest& request, const BuildSettings& settings) {
  if (request.directory.empty()) return;
  const Caller& caller = request.caller;
  // A module for the stable ABI still works after torch has been replaced.
  if (settings.links_torch && request.may_become_wheel && request.stable_abi.oldest_torch.empty()) {
    require_torch_to_stay(caller, false);
  }

  Json facts = Json::object();
  facts.set("machine", to_json(request.machine)).set("torch", caller.torch);
  const bool is_under_run = !session::directory().empty();
  facts.set("python", is_under_run ? importing_python(caller.python, caller.sites) : caller.python);
  facts.set("from_files", Json::boolean(request.machine.from_files));
  const std::string& title = request.title.empty() ? request.name : request.title;
  std::vector<session::Note> notes = {{session::Kind::kPlanned, request.directory, title, facts}};
  for (const std::string& text : settings.adaptations) {
    notes.push_back({session::Kind::kAdapted, request.directory, text});
  }
  // The notes for the summary are saved in the work directory even outside `run`, because CMake may
  // configure the module now and build it under a later `run`.
  session::keep(request.directory, notes);
  session::add_kept(request.directory);
}

}  // namespace torch_arch_guard
