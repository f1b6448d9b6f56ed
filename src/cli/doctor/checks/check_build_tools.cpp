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

// Build tools never stop what is installed from running, so nothing here is an error.
void warn(Findings& findings, Id id, Pieces message, Strings evidence, std::string fix) {
  findings.push_back(
      {id, Severity::kWarning, concat(message), std::move(evidence), std::move(fix)});
}

void check_pointers(const Environment& env, Findings& findings) {
  const BuildTools& tools = env.tools;
  if (!tools.stale_home.empty()) {
    warn(findings, Id::kToolkitPaths, {"CUDA_HOME names a directory that does not exist."},
         {"CUDA_HOME: " + tools.stale_home},
         "Let builds find the toolkit:" + unset_lines("CUDA_HOME"));
  }
  if (tools.pointers.size() < 2) return;
  // The one to keep is torch's, where a variable leads to it.
  const Libtorch* torch = torch_after(env, findings);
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
    evidence.push_back(concat(
        {pointer.variable, ": CUDA ", to_string(pointer.version), " in ", pointer.directory}));
    const bool is_library_path = pointer.variable == "LD_LIBRARY_PATH";
    library_path_has_kept =
        library_path_has_kept || (is_library_path && pointer.version == kept.version);
    // Behind the right directory, another one on LD_LIBRARY_PATH is never reached.
    if (pointer.version == kept.version || (is_library_path && library_path_has_kept)) continue;
    differ = true;
    if (is_library_path && commands.empty()) commands = without_directory(env, pointer.directory);
  }
  if (!differ || tools.pointers.front().variable == "LD_LIBRARY_PATH") return;
  warn(findings, Id::kToolkitPaths, {"The shell's variables point at different CUDA toolkits."},
       evidence,
       concat({"Point them all at CUDA ", to_string(kept.version), ":", use_toolkit(env, kept.home),
               commands}));
}

// One fault at most, as its fix is another toolkit. `torch` is the one that builds will be for.
void check_release(const Environment& env, const Toolkit& toolkit, const Libtorch* torch,
                   Findings& findings) {
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  const Version cuda = torch != nullptr ? torch->cuda.value_or(Version{}) : Version{};
  const bool has_cuda = cuda.major > 0;
  const Nvcc torchs = {has_cuda ? toolkit_release_for(env.machine, cuda) : cuda};
  const std::string get_torchs = has_cuda ? get_toolkit(env, torchs.version) : "";
  const CudaMatch match = has_cuda ? match_of(toolkit.version, cuda) : CudaMatch::kSameRuntime;
  const bool is_other = match != CudaMatch::kSameRuntime;
  const bool is_installed = torch == env.cuda_torch();
  const std::optional<Version> driver = env.machine.driver_cuda();
  const Version floor = driver_floor(toolkit.version);
  if (driver && *driver < floor && !env.machine.devices.empty() && !(is_other && is_installed)) {
    return warn(findings, Id::kNvccTooNew, {"The driver is too old for what ", nvcc, " builds."},
                {toolkit.nvcc, concat({"it needs ", driver_for(floor), " or newer"})},
                "Update the driver, or keep it. " +
                    (is_other ? get_torchs : get_toolkit(env, newest_release_under(*driver))));
  }
  if (is_other) {
    const char* fault = match == CudaMatch::kOtherRuntime ? " builds extensions that may fail with "
                                                          : " cannot build extensions for ";
    return warn(findings, Id::kNvccOtherCuda,
                {nvcc, fault, is_installed ? "this" : "the new", " torch, which uses CUDA ",
                 to_string(cuda), "."},
                {toolkit.nvcc}, get_torchs);
  }
  for (const Arch gpu : env.machine.capabilities()) {
    if (toolkit.archs.empty() || toolkit.nearest_image(ImageKind::kSass, gpu)) continue;
    const CudaRelease* newest = newest_toolkit_for(gpu);
    const std::string advice = toolkit_to_install(gpu, env.machine.platform);
    return warn(findings, Id::kNvccNoArch,
                {nvcc, " cannot build machine code for ", to_string(gpu), "."},
                {concat({toolkit.nvcc, " builds ", to_string(toolkit.archs.front()), " to ",
                         to_string(toolkit.archs.back())})},
                has_cuda && torchs.nearest_image(ImageKind::kSass, gpu) ? get_torchs
                : newest != nullptr ? get_toolkit(env, advice, newest->cuda)
                                    : concat({"To build extensions, ", advice, "."}));
  }
}

// A compiler that a variable names comes later on nvcc's command line, and so wins over its flags.
std::string use_host_compiler(const std::string& variable, const std::string& cxx) {
  if (is_one_of(variable, {"CUDAHOSTCXX", "CXX"})) return set_lines(variable, cxx);
  const std::string for_torch = set_lines("CXX", cxx);
  if (variable.empty()) {
    return for_torch + set_lines("NVCC_PREPEND_FLAGS", "-ccbin " + shell_word(cxx));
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
  if (tells_of_glibc_clash(error))
    return findings.push_back(glibc_clash(env, torch_after(env, findings), evidence));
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
  const Libtorch* torch = torch_after(env, findings);
  check_release(env, toolkit, torch, findings);
  if (findings.size() == before) check_compiling(env, toolkit, findings);
  // A toolkit that no variable leads to may belong to somebody else's work.
  const auto leads_here = [](const ToolkitPointer& one) {
    return one.variable != "LD_LIBRARY_PATH";
  };
  if (!tools.is_named_for_torch &&
      std::none_of(tools.pointers.begin(), tools.pointers.end(), leads_here)) {
    for (std::size_t i = before; i < findings.size(); ++i) findings[i].severity = Severity::kOk;
  }
  if (findings.size() > before || env.is_hearsay) return;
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
                 toolkit_to_install(env.machine, torch_after(env, findings)),
                 ". This shows its error:", program_lines(tools.broken_nvcc, "--version")}));
  }
  check_pointers(env, findings);
}

}  // namespace torch_arch_guard::doctor
