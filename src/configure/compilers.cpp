#include "configure/compilers.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "configure/settings.hpp"
#include "host/host_compiler.hpp"
#include "host/process.hpp"
#include "plan/choose_toolkit.hpp"

namespace torch_arch_guard {
namespace {

// No target has spoken yet: it may not link torch, or may bring its own ARCHS. So a toolkit that
// looks useless is still enabled as a last resort, and the target's plan has the last word.
std::vector<Toolkit> candidates(const Caller& caller, const Machine& machine,
                                const Libtorch* torch) {
  const Request& request = caller.archs;
  // Under `run`, a CUDA_HOME that cannot serve is passed over. torch would still run PYTORCH_NVCC.
  const bool is_binding = !caller.is_foreign || caller.is_given_nvcc();
  if (!caller.nvcc.empty() && is_binding) return {query_toolkit(caller.nvcc)};
  if (os::is_program(caller.nvcc)) {
    std::vector<Toolkit> named =
        usable_toolkits({query_toolkit(caller.nvcc)}, request, machine, torch);
    if (!named.empty()) return named;
  }
  const std::vector<Toolkit> installed = find_toolkits(caller.sites);
  std::vector<Toolkit> ranked;
  for (const auto& tier : {usable_toolkits(installed, request, machine, torch),
                           usable_toolkits(installed, request, machine, nullptr),
                           usable_toolkits(installed, {}, {}, torch), installed}) {
    ranked.insert(ranked.end(), tier.begin(), tier.end());
  }
  return ranked;
}

}  // namespace

std::string toolkit_home(const Caller& caller, const std::string& nvcc) {
  std::string home = home_of(nvcc);
  if (!caller.is_given_nvcc()) return home;
  const Strings headers = header_folders(home);
  const auto is_cudas = [](const std::string& folder) { return os::exists(folder + "/crt"); };
  return std::any_of(headers.begin(), headers.end(), is_cudas) ? home : "";
}

Compilers choose_compilers(const SurveyRequest& request, const Machine& machine,
                           const Libtorch* torch) {
  const Caller& caller = request.caller;
  if (caller.cuda_toolset == "none") {
    fail({"Visual Studio's generators need a CUDA toolkit that is integrated into Visual Studio, ",
          "and there is none.\nFix: configure with -G Ninja in a developer prompt; under pip, set ",
          "CMAKE_GENERATOR=Ninja."});
  }
  const std::vector<Toolkit> ranked = candidates(caller, machine, torch);
  if (ranked.empty()) return {};
  const Toolkit& best = ranked.front();
  // Nor is a CC heeded there that nvcc would reject.
  const std::optional<HostCompiler> cc =
      caller.is_foreign && !request.cc.empty() ? query_host_compiler(request.cc) : std::nullopt;
  const bool cc_is_useless = cc && !accepts(best, *cc);
  if (request.host_is_named && !cc_is_useless) return {best.nvcc};
  const std::optional<HostCompiler> cxx = query_host_compiler(caller.cxx);
  // Lacking a host compiler is no reason for a toolkit of another CUDA major.
  for (const Toolkit& toolkit : ranked) {
    if (toolkit.version.major != best.version.major) continue;
    std::optional<HostCompiler> host = cxx && accepts(toolkit, *cxx) ? cxx : std::nullopt;
    if (!host && !request.cross) host = find_host_compiler(toolkit);
    if (!host && cxx) continue;
    // torch's builder needs to be told only of another compiler than its own, unless `run` has
    // changed which that is.
    const bool is_news = host && (caller.is_cmake || caller.is_foreign || host->path != caller.cxx);
    return {toolkit.nvcc, is_news ? host->path : ""};
  }
  if (caller.environment.settles_host()) return {best.nvcc};
  const std::string gcc = decimal(best.newest_gcc);
  fail({"nvcc ", to_string(best.version), " (", best.nvcc, ") rejects ", caller.cxx,
        " as too new, and no older compiler is on PATH.\nFix: install g++ ", gcc, " (",
        install_gxx_command(best.newest_gcc), "), or name one with ",
        host_setting(caller, "/path/to/g++"), "."});
}

}  // namespace torch_arch_guard
