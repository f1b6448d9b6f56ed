#include "cli/inspect/file_verdict.hpp"

namespace torch_arch_guard {
namespace {

std::string count_text(std::size_t n) { return decimal(static_cast<long long>(n)); }

std::string why_incompatible(const Contents& file, const FileVerdict& counts,
                             const CodeVerdict& judged, Arch gpu) {
  const std::string cause = explain(judged.outcome, gpu);
  const std::string archs = to_spec(judged.decisive->images);
  if (judged.decisive->need == Need::kEssential && !file.manifest) {
    return concat({"torch's own kernels have ", archs, ": ", cause});
  }
  if (counts.failing.empty() || counts.failing.size() < counts.judged) {
    return concat({"a part that its manifest requires has ", archs, ": ", cause});
  }
  Images all;
  for (const CodeUnit* unit : counts.failing) {
    for (const FatbinEntry& entry : unit->fatbin.entries) insert(all, entry.image);
  }
  return judged.outcome.blames_driver() ? cause : concat({cause, "; it has ", to_spec(all)});
}

}  // namespace

FileVerdict judge_file(const Contents& file, Arch gpu, DriverMode driver) {
  const Code code = code_of(file);
  const CodeVerdict judged = judge_code(code, gpu, driver);
  FileVerdict verdict;
  verdict.status = judged.status;

  const std::vector<const CodeUnit*> units = judged_units(file);
  Outcome easiest = {Fit::kNative};
  std::size_t jit = 0;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const std::optional<Outcome> result = judge_part(code, code.parts[i], gpu, driver);
    if (!result) continue;
    ++verdict.judged;
    jit += result->fit == Fit::kJit ? 1 : 0;
    if (result->runs()) continue;
    verdict.failing.push_back(units[i]);
    if (is_easier(*result, easiest)) easiest = *result;
  }

  const std::string of_all = concat({" of ", count_text(verdict.judged), " fatbins"});
  const Outcome& shown = judged.status == Status::kPartial ? easiest : judged.outcome;
  verdict.certain = shown.fit != Fit::kDisputed;
  verdict.blames_driver = shown.blames_driver();
  verdict.left_behind = judged.left_behind;
  std::string& reason = verdict.reason;
  if (judged.status == Status::kNoDeviceCode) {
    reason = file.units.empty() ? "it holds no CUDA code" : "it requires no kernels";
  } else if (judged.status == Status::kIncompatible) {
    reason = why_incompatible(file, verdict, judged, gpu);
  } else if (judged.status == Status::kPartial) {
    reason =
        concat({count_text(verdict.failing.size()), of_all,
                shown.blames_driver() ? " cannot load: " : " lack code: ", explain(shown, gpu)});
  } else {
    reason = explain(shown, gpu);
    if (jit > 0 && jit < verdict.judged) append(reason, {" (", count_text(jit), of_all, ")"});
  }
  if (const std::size_t optional = units.size() - verdict.judged; optional > 0) {
    append(reason, {"; ", count_text(optional), " optional, and not built for this GPU"});
  }
  return verdict;
}

}  // namespace torch_arch_guard
