#include "common/arch_plan/install_toolkit.hpp"

#include <algorithm>

#include "common/pyenv/installers.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {
namespace {

constexpr Version kFirstToolkitInConda = {11, 3};

}  // namespace

std::string install_release(Version cuda, Platform platform) {
  const CudaRelease* release = find_release(cuda);
  std::string install = "install CUDA " + to_string(cuda);
  if (platform == Platform::kWindows) {
    // Source: the compilers that each release's installation guide for Windows lists.
    const char* year = cuda < Version{10, 1} ? "2017" : cuda < Version{11, 6} ? "2019" : "2022";
    return concat({install, " with Visual Studio ", year});
  }
  if (release == nullptr) return install;
  return concat({install, " with g++ ", decimal(release->newest_gcc), " or older"});
}

std::string toolkit_to_install(Arch arch, Platform platform) {
  const CudaRelease* newest = newest_toolkit_for(arch);
  const bool retired = newest != nullptr && newest != &cuda_releases().back();
  return retired ? install_release(newest->cuda, platform) : "install " + toolkits_for(arch);
}

std::string toolkit_to_install(const Machine& machine, const Libtorch* torch) {
  if (torch != nullptr && torch->cuda) {
    return install_release(toolkit_release_for(machine, *torch->cuda), machine.platform);
  }
  const std::vector<Arch> gpus = machine.capabilities();
  return gpus.empty() ? "install the CUDA toolkit"
                      : toolkit_to_install(gpus.front(), machine.platform);
}

Version toolkit_release_for(const Machine& machine, Version cuda) {
  const std::vector<Arch> gpus = machine.capabilities();
  const auto supports_newest_gpu = [&](Version release) {
    return Nvcc{release}.nearest_image(ImageKind::kSass, gpus.back()).has_value();
  };
  if (gpus.empty() || supports_newest_gpu(cuda)) return cuda;
  for (const CudaRelease& release : cuda_releases()) {
    if (cuda < release.cuda && same_runtime(release.cuda, cuda) &&
        supports_newest_gpu(release.cuda)) {
      return release.cuda;
    }
  }
  return cuda;
}

Version newest_release_under(Version driver) {
  Version newest = driver;
  for (const CudaRelease& release : cuda_releases()) {
    if (release.has_toolkit() && driver >= release.cuda) newest = release.cuda;
  }
  return newest;
}

Version installable_release_for(const Machine& machine, Version cuda) {
  const Version release = toolkit_release_for(machine, cuda);
  return same_runtime(release, kFirstToolkitInConda) ? std::max(release, kFirstToolkitInConda)
                                                     : release;
}

std::string toolkit_command(Version cuda, const PythonEnvironment* python) {
  if (cuda < kFirstToolkitInConda) return "";
  const std::string number = to_string(cuda);
  if (toolkit_comes_as_wheels(cuda)) {
    const WheelInstaller pip = wheel_installer(python, "torch", Shell::kPosix);
    return pip.prepared(
        concat({pip.install, " \"cuda-toolkit[nvcc,cccl,crt,nvvm]==", number, ".*\""}));
  }
  const std::string start =
      concat({conda_program(python), " create -y -p ~/cuda-", number, " -c "});
  // conda-forge has had nvcc since CUDA 12.
  if (cuda.major < 12) return concat({start, "nvidia/label/cuda-", number, ".0 cuda-toolkit"});
  return concat({start, "conda-forge cuda-nvcc=", number, " cuda-cudart-dev=", number,
                 " cuda-libraries-dev=", number});
}

}  // namespace torch_arch_guard
