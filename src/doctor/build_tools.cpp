#include "doctor/build_tools.hpp"

#include <fstream>
#include <map>
#include <system_error>

#include "host/folders.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/session.hpp"
#include "plan/nvcc_flags.hpp"
#include "plan/wishes.hpp"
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
  const auto add = [&](const char* variable, std::string folder, const char* to_nvcc) {
    while (folder.size() > 1 && folder.back() == '/') folder.pop_back();  // for folder_of
    const std::optional<Toolkit>& toolkit = nvccs.at(program_file(folder + to_nvcc));
    if (toolkit) pointers.push_back({variable, folder, toolkit->version});
    return toolkit.has_value();
  };
  for (const std::string& home : os::search_path("CUDA_HOME")) add("CUDA_HOME", home, "/bin/nvcc");
  for (const std::string& folder : os::search_path("PATH")) {
    if (add("PATH", folder, "/nvcc")) break;
  }
  for (const std::string& folder : os::search_path("LD_LIBRARY_PATH")) {
    if (!entries_of(folder, "libcudart.so").empty()) add("LD_LIBRARY_PATH", folder, "/../bin/nvcc");
  }
  return pointers;
}

// Empty for nvcc's default, gcc. CMake tells it the first of these, and torch's builder the last.
std::string named_host_compiler(const BuildEnvironment& environment) {
  for (const std::string& name : {os::environment("CUDAHOSTCXX").value_or(""),
                                  environment.nvcc_host, os::environment("CC").value_or("")}) {
    if (!name.empty()) return name;
  }
  return "";
}

std::string errors_on_empty_kernel(const Toolkit& toolkit, const std::string& host) {
  std::string folder;
  try {
    folder = session::begin();
  } catch (const Error&) {
    return "";
  }
  std::ofstream(os::to_path(folder + "/empty.cu")) << "__global__ void empty() {}\n";
  Strings command = {toolkit.nvcc, "-c", folder + "/empty.cu", "-o", folder + "/empty.o"};
  if (!host.empty()) command.push_back("-ccbin=" + host);
  const std::optional<os::Finished> done = os::run(command);
  std::error_code ignored;
  std::filesystem::remove_all(os::to_path(folder), ignored);
  // A signal is the time limit's, on a busy machine.
  const bool failed = done && done->exit_code > 0 && done->exit_code < 128;
  return failed ? "nvcc failed:\n" + done->output : "";
}

std::optional<Ptxas> find_triton_ptxas(const Strings& sites, const char* variable,
                                       const char* name) {
  for (const std::string& site : sites) {
    for (const char* folder : {"/triton/backends/nvidia/bin/", "/triton/third_party/cuda/bin/"}) {
      std::string path = program_file(concat({site, folder, name}));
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

}  // namespace

BuildTools find_build_tools(const Strings& site_packages) {
  BuildTools tools;
  Nvccs nvccs;
  tools.arch_list = os::environment("TORCH_CUDA_ARCH_LIST").value_or("");
  tools.triton_ptxas = find_triton_ptxas(site_packages, "TRITON_PTXAS_PATH", "ptxas");
  tools.triton_blackwell_ptxas =
      find_triton_ptxas(site_packages, "TRITON_PTXAS_BLACKWELL_PATH", "ptxas-blackwell");
  tools.pointers = find_pointers(nvccs);
  const std::string home = os::environment("CUDA_HOME").value_or("");
  if (!os::exists(home)) tools.stale_home = home;
  const Strings found = find_nvccs(site_packages);
  if (found.empty()) return tools;
  tools.toolkit = nvccs.at(found.front());
  if (!tools.toolkit) {
    tools.broken_nvcc = found.front();
    return tools;
  }
  const BuildEnvironment environment = read_build_environment();
  const bool is_settled = settles_host_compiler(environment.nvcc_flags);
  const std::string host =
      names_host_compiler(environment.nvcc_flags) ? "" : named_host_compiler(environment);
  if (!is_settled) tools.compiler = query_host_compiler(host.empty() ? "gcc" : host);
  if (tools.compiler && !accepts(*tools.toolkit, *tools.compiler)) {
    tools.accepted_compiler = find_host_compiler(*tools.toolkit);
  } else if (!kOnWindows) {  // there it works only in Visual Studio's prompt
    tools.compile_errors = errors_on_empty_kernel(*tools.toolkit, host);
  }
  return tools;
}

}  // namespace torch_arch_guard::doctor
