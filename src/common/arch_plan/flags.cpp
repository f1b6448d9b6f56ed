// This file turns a plan into nvcc's -gencode and compression flags.

#include "common/arch_plan/plan.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {

Strings gencode_flags(const Plan& plan) {
  Strings flags;
  for (const Image& image : plan.images) {
    const auto via = plan.compiled_via.find(image.arch);
    const bool indirect = image.kind == ImageKind::kSass && via != plan.compiled_via.end();
    const Image source = {ImageKind::kPtx, indirect ? via->second : image.arch};
    flags.push_back(concat({"-gencode=arch=", to_string(source), ",code=", to_string(image)}));
  }
  return flags;
}

Strings compression_flags(const Toolkit& toolkit, const Machine& machine) {
  const Image zstd = {ImageKind::kSass, toolkit.archs.front(), {}, Compression::kZstd};
  const Fit fit = outcome({zstd}, zstd.arch, machine.driver_cuda(), toolkit.version).fit;
  if (toolkit.version < kFirstZstdToolkit || fit != Fit::kCompressionTooNew) return {};
  return {"--compress-mode=speed"};
}

}  // namespace torch_arch_guard
