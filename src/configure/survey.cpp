#include "configure/survey.hpp"

#include <algorithm>

#include "configure/settings.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/session.hpp"
#include "host/strings.hpp"
#include "host/torch_settings.hpp"
#include "machine_files/machine_file.hpp"
#include "plan/choose_toolkit.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

Strings machine_files_of(const SurveyRequest& request) {
  Strings files = request.machine_files;
  if (files.empty()) files = request.caller.environment.machine_files;
  if (request.source_folder.empty()) return files;
  for (std::string& file : files) {
    file = os::to_text((os::to_path(request.source_folder) / os::to_path(file)).lexically_normal());
  }
  return files;
}

// torch's headers include cuBLAS's, cuSPARSE's and cuSOLVER's. Where the toolkit lacks them, the
// wheels beside torch have them.
Strings wheel_includes(const std::string& root, const Libtorch& torch, const std::string& nvcc) {
  // Compilers search /usr/include last, so there a wheel's runtime headers would hide nvcc's own.
  const bool is_systems = nvcc == "/usr/bin/nvcc" && os::exists("/usr/include/cusparse.h");
  const std::string site = root.substr(0, root.find_last_of("/\\"));
  const std::string merged = "cu" + decimal(torch.cuda.value_or(Version{}).major);
  Strings folders;
  for (const char* wheel :
       {merged.c_str(), "cublas", "cusparse", "cusolver", "curand", "cufft", "cudnn", "nccl"}) {
    std::string folder = concat({site, "/nvidia/", wheel, "/include"});
    if (is_systems && os::exists(folder + "/cuda_runtime.h")) continue;
    if (os::exists(folder)) folders.push_back(std::move(folder));
  }
  return folders;
}

void describe_torch(const std::string& root, const Libtorch& torch, Survey& survey) {
  if (const std::optional<bool> abi = torch_cxx11_abi(root)) {
    survey.torch_definitions = {concat({"_GLIBCXX_USE_CXX11_ABI=", *abi ? "1" : "0"})};
  }
  survey.torch_rocm = torch.rocm;
  survey.torch_standard = std::max(17, torch_cxx_standard(root));
  survey.torch_python = torch_python_library(root);
  survey.torch_python_definitions = torch_pybind11_definitions(root);
}

// How the runtime is compiled. These follow the project's flags, and so win over them.
Strings runtime_flags(const Caller& caller) {
  Strings always =
      caller.msvc ? Strings{"/w", "/WX-", "/EHsc", "/utf-8", "/Gy", "/Gw", "/bigobj"}
                  : Strings{"-Os", "-w", "-fexceptions", "-ffunction-sections", "-fdata-sections"};
  // CMake has properties for the rest, and /O1 would clash with the /RTC1 of its debug builds.
  if (caller.is_cmake) return always;
  return followed_by(always, caller.msvc
                                 ? Strings{"/std:c++17", "/O1", "/MD"}
                                 : Strings{"-std=c++17", "-fPIC", "-fno-lto", "-fvisibility=hidden",
                                           "-fvisibility-inlines-hidden"});
}

// No target has spoken yet: it may not link torch, or may bring its own ARCHS. So a toolkit that
// looks useless is still enabled as a last resort, and the target's plan has the last word.
std::vector<Toolkit> candidates(const Caller& caller, const Machine& machine,
                                const Libtorch* torch) {
  const Request& request = caller.archs;
  if (!caller.nvcc.empty() && !caller.is_foreign) return {query_toolkit(caller.nvcc)};
  // Under `run`, a CUDA_HOME that cannot serve is passed over.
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

void choose_compilers(const SurveyRequest& request, const Libtorch* torch, Survey& survey) {
  const Caller& caller = request.caller;
  if (caller.cuda_toolset == "none") {
    fail({"Visual Studio's generators need a CUDA toolkit that is integrated into Visual Studio, ",
          "and there is none.\nFix: configure with -G Ninja in a developer prompt; under pip, set ",
          "CMAKE_GENERATOR=Ninja."});
  }
  const std::vector<Toolkit> ranked = candidates(caller, survey.machine, torch);
  if (ranked.empty()) return;
  const Toolkit& best = ranked.front();
  // Nor is a CC heeded there that nvcc would reject.
  const std::optional<HostCompiler> cc =
      caller.is_foreign && !request.cc.empty() ? query_host_compiler(request.cc) : std::nullopt;
  const bool cc_is_useless = cc && !accepts(best, *cc);
  if (request.host_is_named && !cc_is_useless) {
    survey.nvcc = best.nvcc;
    return;
  }
  const std::optional<HostCompiler> cxx = query_host_compiler(caller.cxx);
  // Lacking a host compiler is no reason for a toolkit of another CUDA major.
  for (const Toolkit& toolkit : ranked) {
    if (toolkit.version.major != best.version.major) continue;
    std::optional<HostCompiler> host = cxx && accepts(toolkit, *cxx) ? cxx : std::nullopt;
    if (!host && !request.cross) host = find_host_compiler(toolkit);
    if (!host && cxx) continue;
    survey.nvcc = toolkit.nvcc;
    // torch's builder needs to be told only of another compiler than its own, unless `run` has
    // changed which that is.
    if (host && (caller.is_cmake || caller.is_foreign || host->path != caller.cxx))
      survey.host = host->path;
    return;
  }
  const std::string gcc = decimal(best.newest_gcc);
  fail({"nvcc ", to_string(best.version), " (", best.nvcc, ") rejects ", caller.cxx,
        " as too new, and no older compiler is on PATH.\nFix: install g++ ", gcc, " (apt install ",
        versioned_gxx(best.newest_gcc), "), or name one with ", host_setting(caller), "<path>."});
}

}  // namespace

Survey run_survey(const SurveyRequest& request) {
  const Caller& caller = request.caller;
  Survey survey;
  survey.machine_files = machine_files_of(request);
  if (!survey.machine_files.empty()) {
    survey.machine = read_machine_files(survey.machine_files, kMachinesVariable);
  } else if (!request.cross || gpus_are_simulated()) {
    try {
      survey.machine = probe(Probe::kTool);
    } catch (const NoAnswer& error) {
      survey.no_answer = error.what();
    }
  }
  // `run` has given the build the right torch, or said why not.
  if (session::folder().empty()) {
    survey.isolation = examine_isolation(request.python, caller.sites, caller.torch);
  }
  survey.runtime_flags = runtime_flags(caller);

  std::optional<Libtorch> torch;
  if (!caller.torch.empty()) {
    torch = read_libtorch(caller.torch);
    describe_torch(caller.torch, *torch, survey);
  }
  const bool chooses = request.choose && !survey.torch_rocm;
  try {
    if (chooses) choose_compilers(request, torch ? &*torch : nullptr, survey);
  } catch (const Error& error) {
    survey.no_compiler = error.what();  // only a target with CUDA sources minds
  }
  if (!torch) return survey;
  survey.torch_wheel_includes =
      wheel_includes(caller.torch, *torch, survey.nvcc.empty() ? caller.nvcc : survey.nvcc);
  if (chooses && caller.is_foreign) {
    survey.outlook = look_ahead(request, survey.machine, survey.nvcc, survey.no_compiler, *torch);
  }
  return survey;
}

}  // namespace torch_arch_guard
