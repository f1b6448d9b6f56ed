// This file restricts a plan to the archs that a group of sources supports.

#include <algorithm>
#include <utility>

#include "common/arch_plan/plan.hpp"
#include "common/arch_plan/spec.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {
namespace {

// Returns the arch to compile a source for, or nothing if the source's `supported` arch does not
// cover the arch `planned`. Source code is more portable than SASS: a source for 8.0 can be
// compiled for the Tegra arch 8.7, although SASS for 8.0 may not run there.
std::optional<Arch> source_arch(const Image& supported, Arch planned) {
  if (supported.arch.suffix != Suffix::kNone) {
    if (arch_matches(supported, planned.plain())) return supported.arch;
    return std::nullopt;
  }
  const bool is_compatible =
      supported.kind == ImageKind::kPtx || supported.arch.generation() == planned.generation();
  if (is_compatible && planned.number >= supported.arch.number) return planned;
  return std::nullopt;
}

// Orders archs from the least to the most specialised: plain archs, then family archs such as
// 10.0f, then specific archs such as 10.3a.
bool less_specialised(Arch a, Arch b) {
  const auto rank = [](Arch arch) {
    const int level = arch.suffix == Suffix::kSpecific ? 2 : arch.suffix == Suffix::kFamily ? 1 : 0;
    return std::make_pair(level, arch.number);
  };
  return rank(a) < rank(b);
}

}  // namespace

Plan plan_for_sources(const Plan& plan, const std::string& spec, const Toolkit& toolkit) {
  const Spec supported = parse_spec(spec, "ARCHS");
  if (!supported.keywords.empty()) {
    fail({"ARCHS is ", quote(spec), ", but it must say what the sources support.\n",
          "Fix: list archs, such as 8.0+PTX or 9.0a."});
  }
  Plan result;
  result.compiled_via = plan.compiled_via;
  for (const Image& planned : plan.images) {
    const bool ptx = planned.kind == ImageKind::kPtx;
    std::vector<Arch> choices;
    for (const Image& image : supported.images) {
      const std::optional<Arch> arch = source_arch(image, planned.arch);
      if (!arch || (ptx && image.kind != ImageKind::kPtx)) continue;
      if (toolkit.builds(*arch)) choices.push_back(*arch);
    }
    if (choices.empty()) continue;
    insert(result.images,
           {planned.kind, *std::max_element(choices.begin(), choices.end(), less_specialised)});
  }
  return result;
}

}  // namespace torch_arch_guard
