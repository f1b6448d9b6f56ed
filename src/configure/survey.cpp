// Once per configure: the machine, torch's build settings, and the toolkit to enable.

#include <algorithm>

#include "configure/isolation.hpp"
#include "configure/protocol.hpp"
#include "host/machine_file.hpp"
#include "host/torch_settings.hpp"
#include "plan/choose_toolkit.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard {
namespace {

Machine target_machine(const Arguments& arguments) {
  const Strings files = arguments.all("machine_file");
  if (!files.empty()) return read_machine_files(files, "TORCH_ARCH_GUARD_MACHINES");
  if (!arguments["cross"].empty() && !gpus_are_simulated()) return {};
  return probe(Probe::kTool);
}

// torch's headers include cuBLAS's, cuSPARSE's and cuSOLVER's. Where the toolkit lacks them, the
// wheels beside torch have them.
Strings wheel_includes(const std::string& root, const Libtorch& torch) {
  const std::string site = root.substr(0, root.find_last_of("/\\"));
  const std::string merged = "cu" + decimal(torch.cuda.value_or(Version{}).major);
  Strings folders;
  for (const char* wheel :
       {merged.c_str(), "cublas", "cusparse", "cusolver", "curand", "cufft", "cudnn", "nccl"}) {
    std::string folder = concat({site, "/nvidia/", wheel, "/include"});
    if (os::exists(folder)) folders.push_back(std::move(folder));
  }
  return folders;
}

void describe_torch(const std::string& root, const Libtorch& torch, Reply& reply) {
  Strings definitions;
  if (const std::optional<bool> abi = torch_cxx11_abi(root)) {
    definitions.push_back(concat({"_GLIBCXX_USE_CXX11_ABI=", *abi ? "1" : "0"}));
  }
  reply.set("torch_rocm", torch.rocm ? "ON" : "OFF");
  reply.set("torch_standard", decimal(std::max(17, torch_cxx_standard(root))));
  reply.set("torch_python", torch_python_library(root));
  reply.set_list("torch_wheel_includes", wheel_includes(root, torch));
  reply.set_list("torch_definitions", definitions);
  reply.set_list("torch_python_definitions", torch_pybind11_definitions(root));
}

// No target has spoken yet: it may not link torch, or may bring its own ARCHS. So a toolkit that
// looks useless is still enabled as a last resort, and the target's plan has the last word.
std::vector<Toolkit> candidates(const Arguments& arguments, const Machine& machine,
                                const Libtorch* torch) {
  if (!arguments["nvcc"].empty()) return {query_toolkit(arguments["nvcc"])};
  const std::vector<Toolkit> installed = find_toolkits(arguments.all("site"));
  const Request request = arguments.request();
  std::vector<Toolkit> ranked;
  for (const auto& tier : {usable_toolkits(installed, request, machine, torch),
                           usable_toolkits(installed, request, machine, nullptr),
                           usable_toolkits(installed, {}, {}, torch), installed}) {
    ranked.insert(ranked.end(), tier.begin(), tier.end());
  }
  return ranked;
}

void choose_compilers(const Arguments& arguments, const Machine& machine, const Libtorch* torch,
                      Reply& reply) {
  const std::vector<Toolkit> ranked = candidates(arguments, machine, torch);
  if (ranked.empty()) return;
  const Toolkit& best = ranked.front();
  if (!arguments["host_is_named"].empty()) {
    reply.set("nvcc", best.nvcc);
    return;
  }
  const std::optional<HostCompiler> cxx = query_host_compiler(arguments["cxx"]);
  // Lacking a host compiler is no reason for a toolkit of another CUDA major.
  for (const Toolkit& toolkit : ranked) {
    if (toolkit.version.major != best.version.major) continue;
    std::optional<HostCompiler> host = cxx && accepts(toolkit, *cxx) ? cxx : std::nullopt;
    if (!host && arguments["cross"].empty()) host = find_host_compiler(toolkit);
    if (!host && cxx) continue;
    reply.set("nvcc", toolkit.nvcc);
    reply.set("host", host ? host->path : "");
    return;
  }
  const std::string gcc = decimal(best.newest_gcc);
  fail({"nvcc ", to_string(best.version), " (", best.nvcc, ") rejects ", arguments["cxx"],
        " as too new, and no older compiler is on PATH.\nFix: install g++ ", gcc,
        " (apt install g++-", gcc, "), or name one with ", arguments.host_setting(), "<path>."});
}

}  // namespace

void survey(const Arguments& arguments, Reply& reply) {
  const Machine machine = target_machine(arguments);
  save_machine(arguments["machine"], machine);

  const Isolation isolation =
      examine_isolation(arguments["python"], arguments.all("site"), arguments["torch"]);
  reply.set("isolation", isolation.explanation);
  reply.set("wrong_torch", isolation.wrong_torch ? "ON" : "OFF");

  std::optional<Libtorch> torch;
  if (const std::string root = arguments["torch"]; !root.empty()) {
    torch = read_libtorch(root);
    describe_torch(root, *torch, reply);
  }
  if (arguments["choose"].empty() || (torch && torch->rocm)) return;
  try {
    choose_compilers(arguments, machine, torch ? &*torch : nullptr, reply);
  } catch (const Error& error) {
    reply.set("no_compiler", error.what());  // only a target with CUDA sources minds
  }
}

}  // namespace torch_arch_guard
