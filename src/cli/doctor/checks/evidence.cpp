#include "cli/doctor/checks/evidence.hpp"

#include "runtime/support/text.hpp"

namespace torch_arch_guard::doctor {

Evidence evidence_for(const Given& given, bool on_mac) {
  if (given.report) return Evidence::kText;
  if (!on_mac) return Evidence::kThisMachine;
  if (given.error && !given.local_options) return Evidence::kText;
  fail({"a Mac has no NVIDIA GPU, so doctor cannot examine it",
        given.local_options ? ", as --python, --module and --run ask" : "",
        ".\nFix: run doctor on the machine with the GPU. Or give that machine's log with --error, ",
        "or its output of python -m torch.utils.collect_env with --report."});
}

}  // namespace torch_arch_guard::doctor
