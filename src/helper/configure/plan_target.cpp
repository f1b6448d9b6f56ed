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
#include "helper/configure/working_toolkit.hpp"
#include "helper/verify/after_linking.hpp"

namespace torch_arch_guard {
namespace {

TargetFacts read_facts(const TargetRequest& request) {
  const Caller& caller = request.caller;
  const LinkLine line = parse_link_line(request.links);
  TargetFacts facts;
  // torch's builder always links torch, even if the request's link line does not name it.
  if (!caller.torch.empty() && (line.has_torch || !caller.is_cmake)) {
    facts.torch = read_libtorch(caller.torch);
    facts.cxx11_abi = torch_cxx11_abi(caller.torch);
    if (facts.torch->rocm) return facts;
  }
  if (needs_toolkit(request)) {
    facts.toolkit = working_toolkit(caller, request.machine, request.compiler_error,
                                    facts.torch ? &*facts.torch : nullptr);
    facts.isa = query_isa(*facts.toolkit);
  }
  facts.linked = read_linked_code(line, caller, request.name);
  return facts;
}

// Escapes text for use inside a C++ string literal. It uses octal escapes, which end after three
// digits, because a hexadecimal escape would absorb any digit that follows it.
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

// Writes the file only if its content differs, so that an unchanged file causes no rebuild.
void write_if_changed(const std::string& path, std::string_view text) {
  if (os::exists(path) && read_text(path) == text) return;
  std::ofstream file(os::to_path(path), std::ios::binary);
  if (!(file << text).flush()) fail({"cannot write ", quote(path)});
}

void write_generated_files(const TargetRequest& request, const BuildSettings& settings) {
  const std::string manifest = settings.manifest ? to_json(*settings.manifest).dump() : "";
  std::error_code ignored;
  std::filesystem::create_directories(os::to_path(request.directory), ignored);
  write_if_changed(request.directory + "/manifest.json", manifest);
  write_if_changed(concat({request.directory, "/", kNvidiaLibrariesFile}),
                   join(settings.nvidia_files, "\n"));
  const bool is_open = settings.has_open_manifest;
  write_if_changed(concat({request.directory, "/", kOpenManifestFile}), is_open ? "open" : "");
  const auto size = static_cast<long long>(manifest.size()) + (is_open ? kRoomForOpenManifest : 1);
  for (const std::string& name : settings.generated) {
    const std::string path = concat({request.templates, "/", name, ".in"});
    const std::string text = replaced(read_text(path), "@module@", request.name);
    if (text.empty()) fail({"cannot read ", quote(path), ".\nFix: reinstall torch-arch-guard."});
    write_if_changed(concat({request.directory, "/", name}),
                     replaced(replaced(text, "@manifest_size@", decimal(size)),
                              "@manifest_literal@", string_literal(manifest)));
  }
}

}  // namespace

BuildSettings plan_target(const TargetRequest& request) {
  const TargetFacts facts = read_facts(request);
  BuildSettings settings = make_build_settings(request, facts);
  if (request.directory.empty()) return settings;
  write_generated_files(request, settings);
  // Under `run`, the final summary reports the override instead.
  if (!settings.override_warning.empty() && request.may_become_wheel &&
      session::directory().empty()) {
    print_through_installer(
        concat({"TorchArchGuard: ", request.name, ": ", settings.override_warning}));
  }
  return settings;
}

}  // namespace torch_arch_guard
