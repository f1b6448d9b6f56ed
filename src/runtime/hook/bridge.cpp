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

const Node* publish(const Json& value) {
  static thread_local Json kept;
  static thread_local std::vector<Node> nodes;
  kept = Json::parse(value.dump());  // leaves only valid UTF-8
  nodes.clear();
  flatten(kept, nullptr, nodes);
  return nodes.data();
}

}  // namespace

void* own_process_state() { return &process_state(); }

void use_process_state(void* state) { share_process_state(*static_cast<ProcessState*>(state)); }

void begin_probe() {
  try {
    if (effective_policy(stated_manifest().policy) != Policy::kOff) start_import_probe();
  } catch (const std::exception&) {
    return;  // the decision meets it again, and reports it
  }
}

bool await_probe(int milliseconds) {
  SharedProbe* probe = process_state().probe.load();
  return probe == nullptr || wait_for(probe->call, milliseconds);
}

ImportDecision decide_import(const char* python) {
  static thread_local std::string text;
  static thread_local std::string headline;
  Json report;
  Decision decision = own_decision(python, &report);
  text = std::move(decision.message);
  headline.clear();
  if (!decision.refuse) {
    if (!text.empty() && !is_first_saying(decision.cause)) text.clear();
    return {false, text.c_str(), "", nullptr};
  }
  const std::string& name = report["name"].text();
  if (is_first_saying(concat({"refused ", name.substr(0, name.find('.'))}))) {
    headline = concat({"torch-arch-guard: ", text.substr(0, text.find('\n')), " Importing ",
                       printable(name), " says more.\n"});
  }
  return {true, text.c_str(), headline.c_str(), publish(report)};
}

const Node* manifest_nodes() {
  try {
    return publish(Json::parse(torch_arch_guard_manifest));
  } catch (const Error&) {
    return publish({});  // damaged on disk, which the import has reported
  }
}

const Node* report_nodes(const char* python) {
  Machine machine;
  try {
    machine = probe(Probe::kImport);
  } catch (const NoAnswer&) {
    machine = {};  // as for any driver that fails; the import has warned
  }
  return publish(to_json(Situation(own_manifest(), machine, python).verdict));
}

}  // namespace torch_arch_guard::detail
