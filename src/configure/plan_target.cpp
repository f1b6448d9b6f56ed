#include "configure/plan_target.hpp"

#include <fstream>

#include "configure/after_linking.hpp"
#include "host/commands.hpp"
#include "host/paths.hpp"
#include "host/strings.hpp"
#include "host/torch_settings.hpp"
#include "plan/check_torch.hpp"
#include "plan/choose_toolkit.hpp"
#include "plan/install_toolkit.hpp"
#include "plan/write_manifest.hpp"

namespace torch_arch_guard {
namespace {

// The caller's toolkit, if a plan exists for it. The error names an installed one that would do.
Toolkit working_toolkit(const TargetRequest& request, const Libtorch* torch) {
  const Caller& caller = request.caller;
  if (caller.nvcc.empty()) {
    if (torch != nullptr) check_libtorch(caller.archs, request.machine, *torch);
    if (!request.no_compiler.empty()) fail({request.no_compiler});
    fail({"it has CUDA sources, but no nvcc was found.\nFix: ",
          toolkit_to_install(request.machine, torch), ", or set CUDA_HOME to where it is."});
  }
  Toolkit toolkit = query_toolkit(caller.nvcc);
  try {
    make_plan(caller.archs, request.machine, toolkit, torch);
    return toolkit;
  } catch (const Error& error) {
    const std::vector<Toolkit> better =
        usable_toolkits(find_toolkits(caller.sites), caller.archs, request.machine, torch);
    if (better.empty()) throw;
    const std::string home = os::to_text(os::to_path(better[0].nvcc).parent_path().parent_path());
    const std::optional<HostCompiler> host = find_host_compiler(better[0]);
    fail({error.what(), "\nnvcc ", to_string(better[0].version), " is installed and would work. ",
          caller.is_cmake ? "Configure a clean build folder with\n  -DCMAKE_CUDA_COMPILER="
                          : "Build with\n  CUDA_HOME=",
          shell_word(caller.is_cmake ? better[0].nvcc : home),
          host ? concat({" ", host_setting(caller), shell_word(host->path)}) : ""});
  }
}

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
    facts.toolkit = working_toolkit(request, facts.torch ? &*facts.torch : nullptr);
    facts.isa = query_isa(*facts.toolkit);
  }
  facts.linked = read_linked_code(line, caller);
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
  std::filesystem::create_directories(os::to_path(request.folder), ignored);
  write_if_changed(request.folder + "/manifest.json", manifest);
  write_if_changed(concat({request.folder, "/", kNvidiaList}), join(recipe.nvidia_files, "\n"));
  for (const std::string& name : recipe.generated) {
    const std::string path = concat({request.templates, "/", name, ".in"});
    const std::string text = replaced(read_text(path), "@module@", request.name);
    if (text.empty()) fail({"cannot read ", quote(path), ".\nFix: reinstall torch-arch-guard."});
    write_if_changed(concat({request.folder, "/", name}),
                     replaced(text, "@manifest_literal@", string_literal(manifest)));
  }
}

}  // namespace

Recipe plan_target(const TargetRequest& request) {
  Recipe recipe = make_recipe(request, read_facts(request));
  if (!request.folder.empty()) write_generated_files(request, recipe);
  return recipe;
}

void write_if_changed(const std::string& path, std::string_view text) {
  if (os::exists(path) && read_text(path) == text) return;
  std::ofstream file(os::to_path(path), std::ios::binary);
  if (!(file << text).flush()) fail({"cannot write ", quote(path)});
}

}  // namespace torch_arch_guard
