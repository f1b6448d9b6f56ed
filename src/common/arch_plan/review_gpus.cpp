#include "common/arch_plan/review_gpus.hpp"

#include "common/arch_plan/install_toolkit.hpp"
#include "common/machine_files/machine_file.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {

bool has_code_for(const Images& images, Arch gpu) {
  return outcome(images, gpu, std::nullopt).runs();
}

void review_gpus(Plan& plan, const Machine& machine, const Toolkit& toolkit, Arch minimum) {
  const std::string nvcc = "nvcc " + to_string(toolkit.version);
  const auto planned_outcome = [&](Arch gpu) {
    Images images = plan.images;
    for (Image& image : images) image.isa = isa_of(toolkit.version);
    return outcome(images, gpu, machine.driver_cuda(), toolkit.version);
  };
  for (const Device& device : machine.devices) {
    if (machine.from_files && !device.capability)
      plan.notices.push_back(unknown_gpu_notice(device));
  }
  for (const Arch gpu : machine.capabilities()) {
    if (gpu < minimum) continue;
    if (planned_outcome(gpu).fit == Fit::kPtxTooNew) {
      const std::optional<Image> sass = toolkit.nearest_image(ImageKind::kSass, gpu);
      if (!sass) {
        fail({nvcc, " can support ", to_string(gpu), " only through PTX, and ",
              explain(planned_outcome(gpu), gpu), ".\nFix: update the driver, or ",
              toolkit_to_install(gpu), "."});
      }
      insert(plan.images, *sass);
      plan.notices.push_back(
          concat({"added ", to_string(*sass), ": this driver cannot compile the PTX of ", nvcc}));
    }
    const Outcome result = planned_outcome(gpu);
    if (result.runs()) continue;
    plan.notices.push_back(concat(
        {"this build will not run on the ", to_string(gpu), " GPU here: ", explain(result, gpu),
         result.fit == Fit::kDriverTooOld ? ", or a toolkit of the driver's CUDA major" : ""}));
    if (plan.warning.empty()) plan.warning = plan.notices.back();
  }
}

}  // namespace torch_arch_guard
