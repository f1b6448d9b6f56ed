#include "cli/run/protocol.hpp"

#include "cli/run/loading.hpp"
#include "cli/run/sessions.hpp"
#include "runtime/machine/deadline.hpp"

namespace torch_arch_guard::run {
namespace {

Json to_json(const Ruling& ruling) {
  Json json = Json::object();
  json.set("refuse", Json::boolean(ruling.refuse)).set("message", ruling.message);
  return json.set("checks_itself", Json::boolean(ruling.checks_itself))
      .set("report", ruling.report);
}

void add_rulings(const Loading& loading, Json& json) {
  try {
    for (const auto& [path, ruling] : rule_before_loading(loading)) {
      json.set(path, to_json(ruling));
    }
  } catch (const NoAnswer& error) {
    json.set("no_answer", skipped_check(error.what()).message);
  }
}

}  // namespace

Json answer(const Strings& words) {
  Json json = Json::object();
  if (words == Strings{"begin"}) {
    Wishes wishes;
    for (const auto& [name, value] : begin_session(wishes, {}, {})) json.set(name, value);
  } else if (words.size() == 2 && words[0] == "summary") {
    json.set("summary", summary_of(words[1]));
  } else if (words.size() == 4 && words[0] == "replace") {
    json.set("refusal", refusal_to_replace(words[1], words[2], words[3]));
  } else if (words.size() == 5 && (words[0] == "before" || words[0] == "after")) {
    const Version version = parse_version(words[3]).value_or(Version{});
    const Loading loading = {words[1], words[2], version, words[4]};
    if (words[0] == "after") {
      json.set(loading.library, to_json(rule_after_failure(loading)));
    } else {
      add_rulings(loading, json);
    }
  } else {
    fail({"only TorchArchGuard's Python package runs this"});
  }
  return json;
}

}  // namespace torch_arch_guard::run
