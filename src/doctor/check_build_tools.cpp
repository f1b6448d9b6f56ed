#include <algorithm>

#include "doctor/checks.hpp"
#include "doctor/wording.hpp"
#include "host/commands.hpp"
#include "host/folders.hpp"
#include "plan/install_toolkit.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Build tools never stop what is installed from running, so nothing here is an error.
void warn(Findings& findings, Id id, Pieces message, Strings evidence, std::string fix) {
  findings.push_back(
      {id, Severity::kWarning, concat(message), std::move(evidence), std::move(fix)});
}

std::string use_toolkit(const std::string& home) {
  return set_lines("CUDA_HOME", shell_path(home, main_shell(kThisPlatform))) +
         command_lines([](Shell shell) { return prepend_bin_to_path("CUDA_HOME", shell); });
}

std::string install_toolkit(const std::string& advice, Version cuda) {
  return concat({"To build extensions, ", advice,
                 ", and point the shell at it:", use_toolkit(usual_toolkit_folder(cuda))});
}

void check_pointers(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  if (!tools.stale_home.empty()) {
    warn(findings, Id::kToolkitPaths, {"CUDA_HOME names a folder that does not exist."},
         {"CUDA_HOME: " + tools.stale_home},
         "Let builds find the toolkit:" + unset_lines("CUDA_HOME"));
  }
  if (tools.pointers.size() < 2) return;
  // The one to keep is torch's, where a variable leads to it.
  const Libtorch* torch = env.cuda_torch();
  const auto is_torchs = [&](const ToolkitPointer& one) {
    return torch != nullptr && torch->cuda == one.version;
  };
  const auto match = std::find_if(tools.pointers.begin(), tools.pointers.end(), is_torchs);
  const ToolkitPointer& kept = match != tools.pointers.end() ? *match : tools.pointers.front();

  Strings evidence;
  std::string commands;
  bool library_path_has_kept = false;
  bool differ = false;
  for (const ToolkitPointer& pointer : tools.pointers) {
    evidence.push_back(
        concat({pointer.variable, ": CUDA ", to_string(pointer.version), " in ", pointer.folder}));
    const bool is_library_path = pointer.variable == "LD_LIBRARY_PATH";
    library_path_has_kept =
        library_path_has_kept || (is_library_path && pointer.version == kept.version);
    // Behind the right folder, another one on LD_LIBRARY_PATH is never reached.
    if (pointer.version == kept.version || (is_library_path && library_path_has_kept)) continue;
    differ = true;
    if (is_library_path && commands.empty()) commands = without_folder(env, pointer.folder);
  }
  if (!differ || tools.pointers.front().variable == "LD_LIBRARY_PATH") return;
  const std::string home = kept.variable == "CUDA_HOME" ? kept.folder : folder_of(kept.folder);
  warn(findings, Id::kToolkitPaths, {"The shell's variables point at different CUDA toolkits."},
       evidence,
       concat(
           {"Point them all at CUDA ", to_string(kept.version), ":", use_toolkit(home), commands}));
}

void check_toolkit(const Environment& env, const Toolkit& toolkit, Findings& findings) {
  const BuildTools& tools = env.tools;
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  const std::size_t before = findings.size();
  const Libtorch* torch = env.cuda_torch();
  if (torch != nullptr && torch->cuda && torch->cuda->major != toolkit.version.major) {
    warn(findings, Id::kNvccOtherCuda,
         {nvcc, " cannot build extensions for this torch, which uses CUDA ",
          to_string(*torch->cuda), "."},
         {toolkit.nvcc}, install_toolkit(toolkit_to_install(env.machine, torch), *torch->cuda));
  }
  const std::optional<Version> driver = env.machine.driver_cuda();
  const Version floor = driver_floor(toolkit.version);
  if (driver && *driver < floor && !env.machine.devices.empty() && findings.size() == before) {
    warn(findings, Id::kNvccTooNew, {"The driver is too old for what ", nvcc, " builds."},
         {toolkit.nvcc, concat({"it needs ", driver_for(floor), " or newer"})},
         "Update the driver, or keep it. " +
             install_toolkit("install CUDA " + to_string(*driver), *driver));
  }
  for (const Arch gpu : env.machine.capabilities()) {
    const auto serves = [&](Arch arch) { return arch_matches({ImageKind::kSass, arch}, gpu); };
    if (std::any_of(toolkit.archs.begin(), toolkit.archs.end(), serves)) continue;
    const CudaRelease* newest = newest_toolkit_for(gpu);
    const std::string advice = toolkit_to_install(gpu);
    warn(findings, Id::kNvccNoArch, {nvcc, " cannot build machine code for ", to_string(gpu), "."},
         {concat({toolkit.nvcc, " builds ", to_string(toolkit.archs.front()), " to ",
                  to_string(toolkit.archs.back())})},
         newest != nullptr ? install_toolkit(advice, newest->cuda)
                           : concat({"To build extensions, ", advice, "."}));
  }
  if (tools.compiler && !accepts(toolkit, *tools.compiler)) {
    const HostCompiler& host = *tools.compiler;
    const char* family = host.clang ? "clang " : "gcc ";
    const std::string usable = tools.accepted_compiler ? tools.accepted_compiler->path
                                                       : "g++-" + decimal(toolkit.newest_gcc);
    warn(findings, Id::kNvccHostCompiler,
         {nvcc, " rejects ", family, decimal(host.major), " as too new."},
         {concat({toolkit.nvcc, " takes ", family,
                  decimal(host.clang ? toolkit.newest_clang : toolkit.newest_gcc), " at most"})},
         concat({"Build with an older compiler:",
                 tools.accepted_compiler ? "" : command_line({"sudo apt install ", usable}),
                 set_lines("NVCC_PREPEND_FLAGS", "-ccbin " + shell_word(usable))}));
  }
  // A toolkit that no variable leads to may belong to somebody else's work.
  const auto leads_here = [](const ToolkitPointer& one) {
    return one.variable != "LD_LIBRARY_PATH";
  };
  if (std::none_of(tools.pointers.begin(), tools.pointers.end(), leads_here)) {
    for (std::size_t i = before; i < findings.size(); ++i) findings[i].severity = Severity::kOk;
  }
  if (findings.size() > before) return;
  const bool other_minor = torch != nullptr && torch->cuda && torch->cuda != toolkit.version;
  findings.push_back({Id::kNvcc,
                      Severity::kOk,
                      concat({nvcc, " builds extensions",
                              other_minor ? "; its minor version need not be torch's." : "."}),
                      {toolkit.nvcc}});
}

}  // namespace

void check_build_tools(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  if (tools.toolkit) check_toolkit(env, *tools.toolkit, findings);
  if (!tools.broken_nvcc.empty()) {
    warn(findings, Id::kNvccBroken, {"nvcc does not run."}, {tools.broken_nvcc},
         concat({"To build extensions, ", toolkit_to_install(env.machine, env.cuda_torch()),
                 ". This shows its error:", program_lines(tools.broken_nvcc, "--version")}));
  }
  check_pointers(env, findings);
}

}  // namespace torch_arch_guard::doctor
