#include "torch_arch_guard/detail/bridge.hpp"

#include <utility>
#include <vector>

#include "runtime/hook/this_module.hpp"
#include "runtime/machine/probe.hpp"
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

ImportDecision decide_import() {
  static thread_local std::string text;
  Json report;
  Decision decision = own_decision(true, &report);
  text = std::move(decision.message);
  return {decision.refuse, text.c_str(), decision.refuse ? publish(report) : nullptr};
}

const Node* manifest_nodes() {
  try {
    return publish(Json::parse(torch_arch_guard_manifest));
  } catch (const Error&) {
    return publish({});  // damaged on disk, which the import has reported
  }
}

const Node* report_nodes() {
  return publish(to_json(Situation(own_manifest(), probe(Probe::kImport)).verdict()));
}

}  // namespace torch_arch_guard::detail
