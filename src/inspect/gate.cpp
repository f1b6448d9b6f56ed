#include "inspect/gate.hpp"

#include "inspect/wheel_tags.hpp"

namespace torch_arch_guard {

bool Gate::admits(const Contents& file, const FileVerdict& verdict) const {
  const Status status = verdict.status;
  if (!is_strict) return !is_for_kernels || status != Status::kIncompatible;
  return (status == Status::kNative || status == Status::kNoDeviceCode) &&
         file.manifest_problems.empty();
}

bool Gate::admits_tags(const Inventory& inventory) const {
  return !is_strict || false_tags(inventory).empty();
}

}  // namespace torch_arch_guard
