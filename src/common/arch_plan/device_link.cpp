#include "common/arch_plan/device_link.hpp"

#include <algorithm>
#include <vector>

#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {
namespace {

// Returns whether a link input can be compiled for `gpu`. LTO IR supports the same GPUs as PTX of
// the same arch.
bool input_supports(const Images& input, Arch gpu) {
  return std::any_of(input.begin(), input.end(), [&](Image image) {
    if (image.kind == ImageKind::kIntermediate) image.kind = ImageKind::kPtx;
    return arch_matches(image, gpu);
  });
}

}  // namespace

bool has_lto_ir(const Images& fatbin) { return !only(fatbin, ImageKind::kIntermediate).empty(); }

bool could_be_linked_from(const Images& linked, const Images& input) {
  const auto can_be_made = [&](const Image& image) {
    return image.kind == ImageKind::kSass && input_supports(input, image.arch.plain());
  };
  // An input that has SASS for GPUs which `linked` lacks, as libcudadevrt does, was not compiled
  // with the arch list of `linked`. Such an input is therefore rejected.
  const auto is_used = [&](const Image& sass) {
    return std::any_of(linked.begin(), linked.end(),
                       [&](const Image& image) { return arch_matches(sass, image.arch.plain()); });
  };
  const Images sass = only(input, ImageKind::kSass);
  return !linked.empty() && std::all_of(linked.begin(), linked.end(), can_be_made) &&
         std::all_of(sass.begin(), sass.end(), is_used);
}

Images with_ptx_of_inputs(Images linked, const std::set<Images>& inputs) {
  std::vector<const Images*> used;
  for (const Images& input : inputs) {
    if (could_be_linked_from(linked, input)) used.push_back(&input);
  }
  const auto all_support = [&](Arch gpu) {
    return std::all_of(used.begin(), used.end(),
                       [&](const Images* input) { return input_supports(*input, gpu); });
  };
  // The driver needs every input to redo a device link, so one input's PTX counts only if all
  // inputs support that arch. However, `used` may mix the inputs of several device links. So an
  // input's PTX also counts if that input has exactly the SASS archs of `linked`.
  const Images sass = linked;
  for (const Images* input : used) {
    const bool is_exact = only(*input, ImageKind::kSass) == sass;
    for (const Image& ptx : only(*input, ImageKind::kPtx)) {
      if (is_exact || all_support(std::max(ptx.arch.plain(), sass.back().arch.plain()))) {
        insert(linked, ptx);
      }
    }
  }
  return linked;
}

}  // namespace torch_arch_guard
