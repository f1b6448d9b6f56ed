// This check reports an nvcc or host compiler that cannot build extensions for this torch and these
// GPUs, and variables that point to different toolkits.

#include <algorithm>
#include <utility>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/library_path.hpp"
#include "cli/doctor/checks/toolkit_fixes.hpp"
#include "common/arch_plan/check_torch.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/toolchain/first_error.hpp"
#include "common/util/directories.hpp"
#include "common/util/shell_commands.hpp"
#include "common/util/strings.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Adds a warning. This check reports no errors, because broken build tools do not stop installed
// packages from running.
void warn(Findings& findings, Id id, Pieces message, Strings evidence, std::string fix) {
  findings.push_back(
      {id, Severity::kWarning, concat(message), std::move(evidence), std::move(fix)});
}

void check_toolkit_variables(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  if (!tools.stale_home.empty()) {
    warn(findings, Id::kToolkitPaths, {"CUDA_HOME names a directory that does not exist."},
         {"CUDA_HOME: " + tools.stale_home},
         "Let builds find the toolkit:" + unset_lines("CUDA_HOME"));
  }
  if (tools.toolkit_variables.size() < 2) return;
  // The fix keeps the toolkit that matches torch's CUDA version, if any variable points to it.
  const Libtorch* torch = torch_after_fixes(env, findings);
  const auto matches_torch = [&](const ToolkitVariable& entry) {
    return torch != nullptr && torch->cuda == entry.version;
  };
  const auto match =
      std::find_if(tools.toolkit_variables.begin(), tools.toolkit_variables.end(), matches_torch);
  const ToolkitVariable& kept =
      match != tools.toolkit_variables.end() ? *match : tools.toolkit_variables.front();

  Strings evidence;
  std::string commands;
  bool library_path_has_kept = false;
  bool differ = false;
  for (const ToolkitVariable& entry : tools.toolkit_variables) {
    evidence.push_back(
        concat({entry.variable, ": CUDA ", to_string(entry.version), " in ", entry.directory}));
    const bool is_library_path = entry.variable == "LD_LIBRARY_PATH";
    library_path_has_kept =
        library_path_has_kept || (is_library_path && entry.version == kept.version);
    // A wrong directory on LD_LIBRARY_PATH is harmless if the right directory comes before it.
    if (entry.version == kept.version || (is_library_path && library_path_has_kept)) continue;
    differ = true;
    if (is_library_path && commands.empty())
      commands = remove_from_library_path(env, entry.directory);
  }
  if (!differ || tools.toolkit_variables.front().variable == "LD_LIBRARY_PATH") return;
  warn(findings, Id::kToolkitPaths, {"The shell's variables point at different CUDA toolkits."},
       evidence,
       concat({"Point them all at CUDA ", to_string(kept.version), ":",
               select_toolkit_commands(env, kept.home), commands}));
}

// Checks the toolkit's version against the driver, torch and the GPUs. It reports at most one
// problem, because each is fixed by installing another toolkit. `torch` is the torch that
// extensions will be built for.
void check_release(const Environment& env, const Toolkit& toolkit, const Libtorch* torch,
                   Findings& findings) {
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  const Version cuda = torch != nullptr ? torch->cuda.value_or(Version{}) : Version{};
  const bool has_cuda = cuda.major > 0;
  const Nvcc suitable_nvcc = {has_cuda ? toolkit_release_for(env.machine, cuda) : cuda};
  const std::string install_suitable =
      has_cuda ? install_toolkit_fix(env, suitable_nvcc.version) : "";
  const CudaMatch match =
      has_cuda ? compare_cuda_versions(toolkit.version, cuda) : CudaMatch::kSameRuntime;
  const bool is_other = match != CudaMatch::kSameRuntime;
  const bool is_installed = torch == env.cuda_torch();
  const std::optional<Version> driver = env.machine.driver_cuda();
  const Version floor = driver_floor(toolkit.version);
  if (driver && *driver < floor && !env.machine.devices.empty() && !(is_other && is_installed)) {
    return warn(findings, Id::kNvccTooNew, {"The driver is too old for what ", nvcc, " builds."},
                {toolkit.nvcc, concat({"it needs ", driver_for(floor), " or newer"})},
                "Update the driver, or keep it. " +
                    (is_other ? install_suitable
                              : install_toolkit_fix(env, newest_release_under(*driver))));
  }
  if (is_other) {
    const char* problem = match == CudaMatch::kOtherRuntime
                              ? " builds extensions that may fail with "
                              : " cannot build extensions for ";
    return warn(findings, Id::kNvccOtherCuda,
                {nvcc, problem, is_installed ? "this" : "the new", " torch, which uses CUDA ",
                 to_string(cuda), "."},
                {toolkit.nvcc}, install_suitable);
  }
  for (const Arch gpu : env.machine.capabilities()) {
    if (toolkit.archs.empty() || toolkit.nearest_image(ImageKind::kSass, gpu)) continue;
    const CudaRelease* newest = newest_toolkit_for(gpu);
    const std::string advice = toolkit_to_install(gpu, env.machine.platform);
    return warn(findings, Id::kNvccNoArch,
                {nvcc, " cannot build machine code for ", to_string(gpu), "."},
                {concat({toolkit.nvcc, " builds ", to_string(toolkit.archs.front()), " to ",
                         to_string(toolkit.archs.back())})},
                has_cuda && suitable_nvcc.nearest_image(ImageKind::kSass, gpu) ? install_suitable
                : newest != nullptr ? install_toolkit_fix(env, advice, newest->cuda)
                                    : concat({"To build extensions, ", advice, "."}));
  }
}

// Returns the commands that select `cxx` as the host compiler. If `variable` selects the current
// compiler, that variable must be changed: its compiler comes later on nvcc's command line, and so
// overrides NVCC_PREPEND_FLAGS.
std::string use_host_compiler(const std::string& variable, const std::string& cxx) {
  if (is_one_of(variable, {"CUDAHOSTCXX", "CXX"})) return set_lines(variable, cxx);
  const std::string for_torch = set_lines("CXX", cxx);
  if (variable.empty()) {
    return for_torch + set_lines("NVCC_PREPEND_FLAGS", "-ccbin " + shell_quote(cxx));
  }
  return for_torch + set_lines(variable, variable == "CC" ? gcc_beside(cxx) : cxx);
}

void check_compiling(const Environment& env, const Toolkit& toolkit, Findings& findings) {
  const BuildTools& tools = env.tools;
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  if (tools.compiler && !accepts(toolkit, *tools.compiler)) {
    const HostCompiler& host = *tools.compiler;
    const char* family = host.clang ? "clang " : "gcc ";
    const std::string usable =
        tools.accepted_compiler ? tools.accepted_compiler->path : versioned_gxx(toolkit.newest_gcc);
    return warn(
        findings, Id::kNvccHostCompiler,
        {tools.compiler_variable == "CXX" ? "torch's builder, with " + nvcc + "," : nvcc,
         " rejects ", family, decimal(host.major), " as too new."},
        {concat({toolkit.nvcc, " takes ", family,
                 decimal(host.clang ? toolkit.newest_clang : toolkit.newest_gcc), " at most"})},
        concat(
            {"Build with an older compiler:",
             tools.accepted_compiler ? "" : command_line({install_gxx_command(toolkit.newest_gcc)}),
             use_host_compiler(tools.compiler_variable, usable)}));
  }
  if (tools.compile_errors.empty()) return;
  const std::string lines = first_error(tools.compile_errors);
  const std::string error = lines.substr(0, lines.find('\n'));
  const Strings evidence = {toolkit.nvcc, error};
  if (reports_glibc_clash(error))
    return findings.push_back(glibc_clash_finding(env, torch_after_fixes(env, findings), evidence));
  warn(findings, Id::kNvccCannotCompile, {nvcc, " fails on an empty kernel."}, evidence,
       tools.compiler
           ? "Install the whole toolkit again, and unset NVCC_PREPEND_FLAGS and CPATH if they are "
             "set."
           : kInstallCompiler);
}

void check_toolkit(const Environment& env, const Toolkit& toolkit, Findings& findings) {
  const BuildTools& tools = env.tools;
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  const std::size_t before = findings.size();
  const Libtorch* torch = torch_after_fixes(env, findings);
  check_release(env, toolkit, torch, findings);
  if (findings.size() == before) check_compiling(env, toolkit, findings);
  // If no variable selects this toolkit, the user may not intend to build with it, so its problems
  // are only notes.
  const auto selects_toolkit = [](const ToolkitVariable& entry) {
    return entry.variable != "LD_LIBRARY_PATH";
  };
  if (!tools.is_from_pytorch_nvcc && std::none_of(tools.toolkit_variables.begin(),
                                                  tools.toolkit_variables.end(), selects_toolkit)) {
    for (std::size_t i = before; i < findings.size(); ++i) findings[i].severity = Severity::kOk;
  }
  if (findings.size() > before || env.is_pasted_report) return;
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
         concat({"To build extensions, ",
                 toolkit_to_install(env.machine, torch_after_fixes(env, findings)),
                 ". This shows its error:", program_lines(tools.broken_nvcc, "--version")}));
  }
  check_toolkit_variables(env, findings);
}

}  // namespace torch_arch_guard::doctor
