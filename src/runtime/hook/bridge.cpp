// This file implements torch_arch_guard/detail/bridge.hpp, the functions through which a module's
// import hook calls the runtime.
#include "torch_arch_guard/detail/bridge.hpp"

#include <exception>
#include <utility>
#include <vector>

#include "runtime/hook/this_module.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/machine/process_state.hpp"
#include "runtime/verdict/report.hpp"

namespace torch_arch_guard::detail {
namespace {

void flatten(const Json& value, const char* key, std::vector<Node>& nodes) {
  static constexpr Node::Kind kKinds[] = {Node::kNull,   Node::kFalse, Node::kNumber,
                                          Node::kString, Node::kArray, Node::kObject};
  const Node::Kind kind =
      value.is_true() ? Node::kTrue : kKinds[static_cast<std::size_t>(value.kind())];
  nodes.push_back({kind, key, value.text().c_str(), value.items().size()});
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    flatten(value.items()[i], kind == Node::kObject ? value.keys()[i].c_str() : nullptr, nodes);
  }
}

// Converts JSON to an array of Nodes, which stays valid until this thread's next call.
const Node* to_nodes(const Json& value) {
  static thread_local Json kept;
  static thread_local std::vector<Node> nodes;
  // The value is written out and parsed again to replace invalid UTF-8, which Python would reject.
  kept = Json::parse(value.dump());
  nodes.clear();
  flatten(kept, nullptr, nodes);
  return nodes.data();
}

}  // namespace

void* current_process_state() { return &process_state(); }

void use_process_state(void* state) { share_process_state(*static_cast<ProcessState*>(state)); }

void begin_probe() {
  try {
    if (effective_policy(embedded_manifest().policy) != Policy::kOff) start_import_probe();
  } catch (const std::exception&) {
    return;  // `decide_import` runs into the same error later, and reports it.
  }
}

bool await_probe(int milliseconds) {
  SharedProbe* probe = process_state().probe.load();
  return probe == nullptr || wait_for_call(probe->call, milliseconds);
}

ImportDecision decide_import(const char* python) {
  static thread_local std::string text;
  static thread_local std::string headline;
  Json report;
  Decision decision = decide_module_load(python, &report);
  text = std::move(decision.message);
  headline.clear();
  if (!decision.refuse) {
    if (!text.empty() && !is_first_report(decision.cause)) text.clear();
    return {false, text.c_str(), "", nullptr};
  }
  const std::string& name = report["name"].text();
  if (is_first_report(concat({"refused ", name.substr(0, name.find('.'))}))) {
    headline = concat({"torch-arch-guard: ", text.substr(0, text.find('\n')), " Importing ",
                       printable(name), " says more.\n"});
  }
  return {true, text.c_str(), headline.c_str(), to_nodes(report)};
}

const Node* manifest_nodes() {
  try {
    return to_nodes(Json::parse(torch_arch_guard_manifest));
  } catch (const Error&) {
    // The manifest is damaged on disk, which the import has already reported.
    return to_nodes({});
  }
}

const Node* report_nodes(const char* python) {
  Machine machine;
  try {
    machine = probe(Probe::kImport);
  } catch (const DriverTimeout&) {
    // A hung driver counts as no GPUs, like any failing driver. The import has already warned about
    // it.
    machine = {};
  }
  return to_nodes(to_json(ModuleCheck(effective_manifest(), machine, python).verdict));
}

}  // namespace torch_arch_guard::detail
