#include "cli/doctor/environment/build_tools.hpp"

#include <fstream>
#include <map>
#include <system_error>

#include "cli/doctor/environment/triton.hpp"
#include "common/arch_plan/requested_archs.hpp"
#include "common/run_session/session.hpp"
#include "common/util/directories.hpp"
#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Each nvcc is asked once, however many variables lead to it.
class Nvccs {
 public:
  const std::optional<Toolkit>& at(const std::string& path) {
    const auto [entry, is_new] = asked_.try_emplace(real_path(path));
    try {
      if (is_new && os::is_program(path)) entry->second = query_toolkit(path);
    } catch (const Error&) {
      entry->second.reset();
    }
    return entry->second;
  }

 private:
  std::map<std::string, std::optional<Toolkit>> asked_;
};

std::vector<ToolkitPointer> find_pointers(Nvccs& nvccs) {
  std::vector<ToolkitPointer> pointers;
  const auto add = [&](const std::string& variable, std::string directory, const char* to_nvcc) {
    while (directory.size() > 1 && directory.back() == '/')
      directory.pop_back();  // for directory_of
    const std::string nvcc = program_file(directory + to_nvcc);
    const std::optional<Toolkit>& toolkit = nvccs.at(nvcc);
    if (!toolkit) return false;
    const std::string home = variable == "CUDA_HOME" ? directory
                             : variable == "PATH"    ? home_of(nvcc)
                                                     : directory_of(directory);
    pointers.push_back({variable, directory, toolkit->version, home});
    return true;
  };
  for (const std::string& home : os::search_path("CUDA_HOME")) add("CUDA_HOME", home, "/bin/nvcc");
  for (const std::string& directory : os::search_path("PATH")) {
    if (add("PATH", directory, "/nvcc")) break;
  }
  for (const std::string& directory : os::search_path("LD_LIBRARY_PATH")) {
    if (!entries_of(directory, "libcudart.so").empty())
      add("LD_LIBRARY_PATH", directory, "/../bin/nvcc");
  }
  return pointers;
}

// nvcc's default counts only if no build is told of another.
std::vector<NamedHost> host_compilers(const BuildEnvironment& environment, bool for_cmake_too) {
  std::vector<NamedHost> hosts;
  for (const bool is_cmake : {true, false}) {
    const NamedHost host = environment.hosts.for_nvcc(is_cmake);
    if ((for_cmake_too || !is_cmake) && !host.program.empty()) hosts.push_back(host);
  }
  if (hosts.empty() || names_host_compiler(environment.nvcc_flags)) return {NamedHost()};
  return hosts;
}

std::string errors_on_empty_kernel(const Toolkit& toolkit, const std::string& host) {
  std::string directory;
  try {
    directory = session::begin();
  } catch (const Error&) {
    return "";
  }
  std::ofstream(os::to_path(directory + "/empty.cu")) << "__global__ void empty() {}\n";
  Strings command = {toolkit.nvcc, "-c", directory + "/empty.cu", "-o", directory + "/empty.o"};
  if (!host.empty()) command.push_back("-ccbin=" + host);
  const std::optional<os::Finished> done = os::run(command);
  std::error_code ignored;
  std::filesystem::remove_all(os::to_path(directory), ignored);
  // A signal is the time limit's, on a busy machine.
  const bool failed = done && done->exit_code > 0 && done->exit_code < 128;
  return failed ? "nvcc failed:\n" + done->output : "";
}

std::optional<Ptxas> find_triton_ptxas(const Strings& sites, const char* variable,
                                       const char* name) {
  for (const std::string& site : sites) {
    for (const char* directory :
         {"/triton/backends/nvidia/bin/", "/triton/third_party/cuda/bin/"}) {
      std::string path = program_file(concat({site, directory, name}));
      if (!os::is_program(path)) continue;
      if (const std::string named = os::environment(variable).value_or(""); os::is_program(named))
        path = named;
      const std::optional<os::Finished> done = os::run({path, "--version"});
      const std::optional<Version> version =
          done ? parse_version(after(done->output, "release ")) : std::nullopt;
      return version ? std::optional(Ptxas{path, *version}) : std::nullopt;
    }
  }
  return std::nullopt;
}

void try_host_compilers(const Toolkit& toolkit, const std::string& torch, bool for_cmake_too,
                        BuildTools& tools) {
  const BuildEnvironment environment = read_build_environment();
  const std::vector<NamedHost> hosts = host_compilers(environment, for_cmake_too);
  for (const NamedHost& host : hosts) {
    if (settles_host_compiler(environment.nvcc_flags)) break;
    const std::optional<HostCompiler> compiler =
        query_host_compiler(host.program.empty() ? kDefaultHost : host.program);
    const bool is_rejected = compiler && !accepts(toolkit, *compiler);
    if (!is_rejected && &host != hosts.data()) continue;
    tools.compiler = compiler;
    tools.compiler_variable = host.variable;
    if (!is_rejected) continue;
    tools.accepted_compiler = find_host_compiler(toolkit);
    return;
  }
  const std::string& named = environment.hosts.cxx;
  const std::optional<HostCompiler> cxx = query_host_compiler(named.empty() ? "c++" : named);
  if (cxx && is_too_new_as_cxx(torch, toolkit, *cxx)) {
    tools.compiler = cxx;
    tools.compiler_variable = "CXX";
    tools.accepted_compiler = find_host_compiler(toolkit);
    return;
  }
  // On Windows it works only in Visual Studio's prompt.
  if (!kOnWindows) tools.compile_errors = errors_on_empty_kernel(toolkit, hosts[0].program);
}

}  // namespace

BuildTools find_build_tools(const Strings& site_packages, const std::string& torch) {
  BuildTools tools;
  Nvccs nvccs;
  tools.arch_list = os::environment("TORCH_CUDA_ARCH_LIST").value_or("");
  tools.triton_ptxas = find_triton_ptxas(site_packages, kPtxasVariable, "ptxas");
  tools.triton_blackwell_ptxas =
      find_triton_ptxas(site_packages, kBlackwellPtxasVariable, "ptxas-blackwell");
  tools.pointers = find_pointers(nvccs);
  const std::string home = os::environment("CUDA_HOME").value_or("");
  if (!os::exists(home)) tools.stale_home = home;
  const Strings found = find_nvccs(site_packages);
  const std::string usual = found.empty() ? "" : found.front();
  const std::string torchs = nvcc_named_for_torch();
  tools.variables_over_home = variables_over_cuda_home();
  tools.is_named_for_torch = !torchs.empty() && nvccs.at(torchs);
  const std::string& nvcc = tools.is_named_for_torch ? torchs : usual;
  if (nvcc.empty()) return tools;
  const std::optional<Toolkit>& toolkit = nvccs.at(nvcc);
  tools.toolkit = toolkit;
  if (toolkit) {
    try_host_compilers(*toolkit, torch, real_path(nvcc) == real_path(usual), tools);
  } else {
    tools.broken_nvcc = nvcc;
  }
  return tools;
}

}  // namespace torch_arch_guard::doctor
