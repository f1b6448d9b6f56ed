// These tests cover the guard's verdict and the exact text of its messages.
#include "runtime/verdict/message.hpp"

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

struct Said {
  Severity severity;
  std::string message;
  std::string override_hint;
};

Said on_import(const Manifest& manifest, const std::optional<Libtorch>& torch,
               const Machine& where) {
  const Package package = package_of(manifest);
  const Verdict verdict = judge(package, torch ? &*torch : nullptr, where);
  return {verdict.severity, message(verdict), override_hint(verdict, "import")};
}

TEST(Message, Gt730AndAModuleForAnotherGpu) {
  const Said said = on_import(built("8.6+PTX", "11.8"), libtorch("2.1.0", "11.8", "3.5 5.0 8.6"),
                              machine("GeForce GT 730", "472.12"));
  EXPECT_EQ(said.severity, Severity::kError);
  EXPECT_EQ(said.message, R"(nms_ext has no GPU code for this machine.
  GPU 0    GeForce GT 730, compute capability 3.5 (driver 472.12, CUDA 11.4)
  nms_ext  built for 8.6+PTX with nvcc 11.8: cannot run
  libtorch 2.1.0 has 3.5 5.0 8.6: fine
Fix: rebuild nms_ext from a clean build directory with
  TORCH_CUDA_ARCH_LIST="3.5;8.6+PTX")");
}

TEST(Message, Gt730AndALibtorchWithoutIt) {
  const Said said = on_import(built("3.5", "11.8"), libtorch("1.13.1", "11.7", "3.7 5.0"),
                              machine("GT 730", "472.12"));
  EXPECT_EQ(said.message, R"(libtorch has no GPU code for this machine.
  GPU 0    GT 730, compute capability 3.5 (driver 472.12, CUDA 11.4)
  nms_ext  built for 3.5 with nvcc 11.8: fine
  libtorch 1.13.1 has 3.7 5.0: cannot run
Fix: install a torch that has 3.5, built with CUDA 11.8 or older. This names one:
  torch-arch-guard advise --gpu 3.5 --driver 11.4
Rebuilding nms_ext against the present libtorch will not help.)");
}

TEST(Message, Gt730BesideAGpuThatLibtorchSupports) {
  const Said said = on_import(built("7.5", "11.8"), libtorch("2.1.0", "11.8", "5.0 8.6"),
                              machine("GT 730,RTX 3090", "472.12"));
  EXPECT_EQ(said.message, R"(nms_ext has no GPU code for this machine.
  GPU 0    GT 730, compute capability 3.5 (driver 472.12, CUDA 11.4)
  GPU 1    RTX 3090, compute capability 8.6
  nms_ext  built for 7.5 with nvcc 11.8: cannot run
  libtorch 2.1.0 has 5.0 8.6: cannot run on GPU 0
Fix: rebuild nms_ext from a clean build directory with
  TORCH_CUDA_ARCH_LIST="7.5;8.6")");
}

TEST(Message, Gb10AndPtxNewerThanItsDriver) {
  EXPECT_EQ(on_import(built("8.0+PTX", "13.3"), std::nullopt, machine("GB10", "580.95")).message,
            R"(The driver of this machine is too old for nms_ext.
  GPU 0    GB10, compute capability 12.1 (driver 580.95, CUDA 13.0)
  nms_ext  built for 8.0+PTX with nvcc 13.3: cannot run, as its PTX is newer than the driver; it needs driver 610 (CUDA 13.3) or newer
Fix: update to driver 610 (CUDA 13.3) or newer, or rebuild nms_ext from a clean build directory with
  TORCH_CUDA_ARCH_LIST="8.0+PTX;12.1")");
}

TEST(Message, K80sBesideAK40) {
  EXPECT_EQ(on_import(built("3.7", "11.8"), std::nullopt, machine("K80,K80,K40")).message,
            R"(nms_ext can use only some of the GPUs of this machine.
  GPU 0-1  K80, compute capability 3.7
  GPU 2    K40, compute capability 3.5
  nms_ext  built for 3.7 with nvcc 11.8: cannot run on GPU 2
Fix: keep to the GPUs that work with
  CUDA_VISIBLE_DEVICES=0,1)");
}

TEST(Message, OnWindowsEachFixIsForCmdAndPowerShell) {
  const Said said = on_import(built("8.6+PTX", "11.8"), std::nullopt,
                              on_windows(machine("GeForce GT 730", "472.12")));
  EXPECT_EQ(said.message + said.override_hint,
            R"(nms_ext has no GPU code for this machine.
  GPU 0    GeForce GT 730, compute capability 3.5 (driver 472.12, CUDA 11.4)
  nms_ext  built for 8.6+PTX with nvcc 11.8: cannot run
Fix: rebuild nms_ext from a clean build directory with
  cmd:         set "TORCH_CUDA_ARCH_LIST=3.5;8.6+PTX"
  PowerShell:  $env:TORCH_CUDA_ARCH_LIST = '3.5;8.6+PTX'
To import anyway, for CPU use:
  cmd:         set "TORCH_ARCH_GUARD=warn"
  PowerShell:  $env:TORCH_ARCH_GUARD = 'warn')");
  EXPECT_THAT(
      on_import(built("3.7", "11.8"), std::nullopt, on_windows(machine("K80,K80,K40"))).message,
      testing::EndsWith(R"(Fix: keep to the GPUs that work with
  cmd:         set "CUDA_VISIBLE_DEVICES=0,1"
  PowerShell:  $env:CUDA_VISIBLE_DEVICES = '0,1')"));
}

TEST(Message, NamesTheToolkitWhenTheOldOneCannotHelp) {
  EXPECT_THAT(on_import(built("8.6", "11.8"), std::nullopt, machine("RTX 5090")).message,
              HasSubstr("with CUDA 12.8 or newer and\n  TORCH_CUDA_ARCH_LIST=\"12.0\""));
  EXPECT_THAT(on_import(built("8.6", "12.8"), std::nullopt, machine("B300")).message,
              HasSubstr("directory with\n  TORCH_CUDA_ARCH_LIST=\"8.6;10.0\""));
  EXPECT_THAT(on_import(built("8.6", "12.6"), std::nullopt, machine("B300")).message,
              HasSubstr("with CUDA 12.9 or newer and\n  TORCH_CUDA_ARCH_LIST=\"10.3\""));
  EXPECT_THAT(on_import(built("8.6", "13.5"), std::nullopt, machine("GTX 1080")).message,
              HasSubstr("with CUDA 12.9 or older and\n  TORCH_CUDA_ARCH_LIST=\"6.1\""));
}

TEST(Message, LeavesOutAToolkitThatIsNotKnown) {
  EXPECT_THAT(on_import(built("8.6", ""), std::nullopt, machine("T4")).message,
              HasSubstr("\n  nms_ext  built for 8.6: cannot run\n"));
}

TEST(Message, OffersNoRebuildBelowMinArch) {
  Manifest manifest = built("8.6", "13.0");
  manifest.min_arch = cc("8.0");
  EXPECT_THAT(on_import(manifest, std::nullopt, machine("T4")).message,
              HasSubstr("Fix: use a newer GPU. nms_ext needs compute capability 8.0 or higher"));
}

TEST(Verdict, ADriverTooOldForLibtorchOnlyWarns) {
  const Libtorch torch = libtorch("2.1.0", "12.1", "3.5 8.6");
  const Said said = on_import(built("8.6", "12.1"), torch, machine("RTX 3050", "470.86"));
  EXPECT_EQ(said.severity, Severity::kWarning);
  EXPECT_THAT(said.message, HasSubstr("Fix: update to driver 525 (CUDA 12.0) or newer"));
  EXPECT_THAT(on_import(built("3.5", "12.1"), torch, machine("K40", "470.86")).message,
              HasSubstr("no driver for this GPU runs the present one"));
}

TEST(Verdict, DoubtNeverRaises) {
  const auto severity = [](const Machine& where) {
    return on_import(built("8.0", "13.0"), std::nullopt, where).severity;
  };
  Machine where = machine("7.5");
  EXPECT_EQ(severity(where), Severity::kError);
  where.alternatives = machine("7.5 8.6").devices;
  EXPECT_EQ(severity(where), Severity::kWarning);
  where = machine("7.5");
  where.devices.emplace_back();
  EXPECT_EQ(severity(where), Severity::kWarning);
  EXPECT_EQ(severity(machine("Orin", "13.0")), Severity::kWarning);
}

}  // namespace
}  // namespace torch_arch_guard
