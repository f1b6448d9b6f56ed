#include "runtime/verdict/advice.hpp"

#include "runtime/arch/releases.hpp"

namespace torch_arch_guard {

Outcome outcome(const Libtorch& torch, Arch gpu, std::optional<Version> driver) {
  return outcome(torch.images, gpu, driver, torch.cuda);
}

std::string details(const Libtorch& torch) {
  return concat({printable(torch.release.text), torch.release.text.empty() ? "" : " ", "has ",
                 to_spec(torch.images)});
}

std::string describe(const Libtorch& torch) { return concat({"libtorch ", details(torch)}); }

std::string advise_command(const Machine& machine) {
  std::string command = "torch-arch-guard advise";
  for (const Arch gpu : machine.capabilities()) append(command, {" --gpu ", to_string(gpu)});
  if (const auto cuda = machine.driver_cuda()) append(command, {" --driver ", to_string(*cuda)});
  return command;
}

std::string libtorch_fix(const Outcome& failure, Arch gpu, const Machine& machine) {
  if (gpu < kOldestForTorch) {
    return concat({"use the CPU: no torch from 1.0 on runs on ", to_string(gpu), "."});
  }
  std::string fix;
  if (!failure.blames_driver()) {
    fix = concat({"install a torch that has ", to_string(gpu), ", built with ", toolkits_for(gpu)});
  } else if (driver_can_reach(gpu, failure.needs)) {
    fix = concat({"update to ", driver_for(failure.needs),
                  " or newer, or install a torch for an older CUDA"});
  } else {
    fix = "install a torch for an older CUDA; no driver for this GPU runs the present one";
  }
  return concat({fix, ". This names one:\n  ", advise_command(machine)});
}

}  // namespace torch_arch_guard
