#include "helper/configure/plan_target.hpp"

#include <fstream>
#include <ios>
#include <system_error>

#include "common/arch_plan/write_manifest.hpp"
#include "common/run_session/session.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/paths.hpp"
#include "common/util/strings.hpp"
#include "helper/configure/installer.hpp"
#include "helper/configure/isolation.hpp"
#include "helper/configure/torch_pins.hpp"
#include "helper/configure/working_toolkit.hpp"
#include "helper/verify/after_linking.hpp"

namespace torch_arch_guard {
namespace {

TargetFacts read_facts(const TargetRequest& request) {
  const Caller& caller = request.caller;
  const LinkLine line = parse_link_line(request.links);
  TargetFacts facts;
  // torch's own builder always links it.
  if (!caller.torch.empty() && (line.has_torch || !caller.is_cmake)) {
    facts.torch = read_libtorch(caller.torch);
    facts.cxx11_abi = torch_cxx11_abi(caller.torch);
    if (facts.torch->rocm) return facts;
  }
  if (needs_toolkit(request)) {
    facts.toolkit = working_toolkit(caller, request.machine, request.no_compiler,
                                    facts.torch ? &*facts.torch : nullptr);
    facts.isa = query_isa(*facts.toolkit);
  }
  facts.linked = read_linked_code(line, caller, request.name);
  return facts;
}

// The body of a C++ string literal. Octal escapes, unlike hexadecimal ones, end by themselves.
std::string string_literal(std::string_view text) {
  std::string literal;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (is_alphanumeric(c) || contains(" {}[]:,._+-", std::string_view(&c, 1))) {
      literal += c;
    } else if (c == '"') {
      literal += "\\\"";
    } else {
      append(literal, {"\\", decimal(byte / 64), decimal(byte / 8 % 8), decimal(byte % 8)});
    }
  }
  return literal;
}

void write_generated_files(const TargetRequest& request, const Recipe& recipe) {
  const std::string manifest = recipe.manifest ? to_json(*recipe.manifest).dump() : "";
  std::error_code ignored;
  std::filesystem::create_directories(os::to_path(request.directory), ignored);
  write_if_changed(request.directory + "/manifest.json", manifest);
  write_if_changed(concat({request.directory, "/", kNvidiaList}), join(recipe.nvidia_files, "\n"));
  const bool is_open = recipe.is_open;
  write_if_changed(concat({request.directory, "/", kOpenMark}), is_open ? "open" : "");
  const auto size = static_cast<long long>(manifest.size()) + (is_open ? kRoomForOpenManifest : 1);
  for (const std::string& name : recipe.generated) {
    const std::string path = concat({request.templates, "/", name, ".in"});
    const std::string text = replaced(read_text(path), "@module@", request.name);
    if (text.empty()) fail({"cannot read ", quote(path), ".\nFix: reinstall torch-arch-guard."});
    write_if_changed(concat({request.directory, "/", name}),
                     replaced(replaced(text, "@manifest_size@", decimal(size)),
                              "@manifest_literal@", string_literal(manifest)));
  }
}

void tell_session(const TargetRequest& request, const Recipe& recipe) {
  Json facts = Json::object();
  facts.set("machine", to_json(request.machine)).set("torch", request.caller.torch);
  const Caller& caller = request.caller;
  const bool is_under_run = !session::directory().empty();
  facts.set("python", is_under_run ? importing_python(caller.python, caller.sites) : caller.python);
  facts.set("from_files", Json::boolean(request.machine.from_files));
  const std::string& title = request.title.empty() ? request.name : request.title;
  std::vector<session::Note> notes = {{session::Kind::kPlanned, request.directory, title, facts}};
  for (const std::string& text : recipe.adaptations) {
    notes.push_back({session::Kind::kAdapted, request.directory, text});
  }
  session::keep(request.directory, notes);
  session::add_kept(request.directory);
}

}  // namespace

Recipe plan_target(const TargetRequest& request) {
  const TargetFacts facts = read_facts(request);
  Recipe recipe = make_recipe(request, facts);
  if (request.directory.empty()) return recipe;
  // A module for the stable ABI outlives a change of torch.
  if (facts.torch && request.may_become_wheel && request.stable_abi.oldest_torch.empty()) {
    require_torch_to_stay(request.caller, false);
  }
  write_generated_files(request, recipe);
  tell_session(request, recipe);
  // `run` has a summary for it.
  if (!recipe.overruled.empty() && request.may_become_wheel && session::directory().empty()) {
    tell_installers_user(concat({"TorchArchGuard: ", request.name, ": ", recipe.overruled}));
  }
  return recipe;
}

void write_if_changed(const std::string& path, std::string_view text) {
  if (os::exists(path) && read_text(path) == text) return;
  std::ofstream file(os::to_path(path), std::ios::binary);
  if (!(file << text).flush()) fail({"cannot write ", quote(path)});
}

}  // namespace torch_arch_guard
