// This check reports a cuDNN, cuBLAS or NCCL that torch loads and that has no code for a GPU.

#include <algorithm>
#include <set>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/restore_library.hpp"
#include "cli/doctor/checks/wording.hpp"
#include "common/toolchain/nvidia_libraries.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Adds a tentative finding if the newest GPU is newer than torch's CUDA version. torch's own
// kernels may run on such a GPU, and NVIDIA's libraries mostly do too, so this matters only if it
// explains an error.
void check_cuda_age(const Environment& env, const Libtorch& torch, Findings& findings) {
  const CudaRelease* release = find_release(torch.cuda.value_or(Version{}));
  const std::vector<Arch> gpus = env.machine.capabilities();
  if (release == nullptr || gpus.empty() || gpus.back().number <= release->highest_arch) return;
  Finding& finding = findings.emplace_back(
      Finding{Id::kTorchOldCuda,
              Severity::kWarning,
              concat({"torch's CUDA libraries, of CUDA ", to_string(release->cuda),
                      ", are older than the GPU, ", to_string(gpus.back()), "."}),
              {"that GPU needs " + toolkits_for(gpus.back())},
              install_torch(env)});
  finding.is_tentative = true;
}

}  // namespace

void check_library_code(const Environment& env, Findings& findings) {
  const Libtorch* torch = env.cuda_torch();
  if (torch == nullptr) return;
  check_cuda_age(env, *torch, findings);
  const std::optional<Version> driver = env.machine.driver_cuda();
  std::set<std::string> reported;
  for (const CudaLibrary& library : env.torch_import.cuda_libraries) {
    std::vector<Device> unsupported;
    for (const Device& device : env.machine.devices) {
      const Arch gpu = device.capability.value_or(Arch{});
      const auto fails = [&](const Images& images) {
        return outcome(images, gpu, driver).surely_fails();
      };
      if (!device.capability || library.fatbins.empty() || !outcome(*torch, gpu, driver).runs())
        continue;
      if (std::all_of(library.fatbins.begin(), library.fatbins.end(), fails))
        unsupported.push_back(device);
    }
    if (unsupported.empty()) continue;
    const bool is_cudnn = starts_with(library.name, "libcudnn");
    const bool is_nccl = starts_with(library.name, "libnccl");
    const std::string name = is_cudnn ? "cuDNN" : is_nccl ? "NCCL" : "cuBLAS";
    if (!reported.insert(name).second) continue;  // conda installs a library under several names.
    Images all;
    for (const Images& images : library.fatbins) {
      for (const Image& image : images) insert(all, image);
    }
    Strings evidence = describe_gpus(unsupported);
    evidence.push_back(concat({library.path, " has ", to_spec(all)}));
    const bool is_fatal =
        unsupported.size() == env.machine.devices.size() && holds_vital_kernels(library.name);
    Finding& finding = findings.emplace_back(
        Finding{Id::kLibraryNoCode, is_fatal ? Severity::kError : Severity::kWarning,
                concat({"The ", name, " that torch loads has no GPU code for ",
                        list_capabilities(unsupported), ", so ",
                        is_cudnn  ? "convolutions fail."
                        : is_nccl ? "work across GPUs fails."
                                  : "matrix products fail."}),
                evidence,
                is_cudnn && library.torch_copy_path.empty()
                    ? replace_cudnn(env, library, unsupported[0].capability.value_or(Arch{}))
                    : restore_library(env, library.path)});
    finding.subject = name;
  }
}

}  // namespace torch_arch_guard::doctor
