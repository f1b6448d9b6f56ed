// Causes that the errors of a running program prove by themselves.

#include <algorithm>
#include <cstdlib>

#include "cli/doctor/logs/analysers.hpp"
#include "cli/doctor/logs/fix_steps.hpp"
#include "cli/doctor/logs/subject.hpp"
#include "common/util/strings.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard::logs {

bool is_absurd_allocation(const HitContext& context) {
  constexpr double kMostGibibytes = 1000;
  const std::string text = message_of(context.hit);
  const std::string number = word_after(text, "tried to allocate");
  const std::string unit = word_after(text, "tried to allocate " + number);
  const double scale = starts_with(unit, "bytes") ? 1e-9
                       : starts_with(unit, "TiB") ? 1024
                       : starts_with(unit, "GiB") ? 1
                       : starts_with(unit, "MiB") ? 1.0 / 1024
                                                  : 0;
  if (number == "more" || std::strtod(number.c_str(), nullptr) * scale > kMostGibibytes)
    return true;
  // Garbage can be any number.
  return std::any_of(context.findings.begin(), context.findings.end(), [&](const Finding& finding) {
    return finding.id == Id::kExtensionNoCode && finding.severity == Severity::kError &&
           context.log.names(finding.subject);
  });
}

bool is_plausible_allocation(const HitContext& context) { return !is_absurd_allocation(context); }

bool is_unexplained_kill(const HitContext& context) { return !context.log.names("limit"); }

bool is_from_triton(const HitContext& context) {
  return context.log.names("triton") || contains(context.hit.line, "PTXAS") ||
         contains(context.log.first_error, "PTXAS");
}

bool is_killed_build(const HitContext& context) {
  const Log& log = context.log;
  if (!ends_with(context.hit.line, "Killed")) return false;
  return !log.gencodes.empty() || !log.project.empty() || log.is_jit ||
         log.names("cpp_extension") || starts_with(context.hit.next, "ninja") ||
         starts_with(context.hit.next, "FAILED");
}

std::optional<Finding> analyse_unsupported_gpu(const HitContext& context) {
  // Where the GPU and torch's files were read, they had the last word.
  const doctor::Environment& env = context.env;
  if (!env.machine.devices.empty() && env.torch && !env.is_hearsay) return std::nullopt;
  const std::optional<Arch> gpu =
      parse_capability(word_after(message_of(context.hit), "cuda capability"));
  if (!gpu) return std::nullopt;
  const std::string_view listed = after(context.hit.next, "capabilities");
  for (const std::string_view word : split(listed, " .")) {
    const std::optional<Arch> arch = parse_capability(word);
    if (arch && arch_matches({ImageKind::kSass, *arch}, *gpu)) return std::nullopt;
  }
  if (!env.is_hearsay && env.cuda_torch() != nullptr &&
      outcome(*env.cuda_torch(), *gpu, std::nullopt).runs())
    return std::nullopt;
  Setup there = env;
  there.machine.devices = {{0, "", gpu, ""}};
  return make_cause(Id::kTorchNoCode,
                    concat({"torch has no code for the GPU of that log, ", to_string(*gpu), "."}),
                    install_torch(there));
}

std::optional<Finding> analyse_missing_kernel(const HitContext& context) {
  const doctor::Environment& env = context.env;
  const std::vector<Arch> gpus = env.machine.capabilities();
  if (gpus.empty()) return std::nullopt;
  Images built;
  for (const Arch arch : context.log.gencodes) insert(built, {ImageKind::kSass, arch});
  if (!built.empty() && outcome(built, gpus.front(), std::nullopt).surely_fails()) {
    return make_cause(Id::kBuildArchs,
                      concat({"The build in that log was for ", to_spec(built), ", and not for ",
                              to_string(gpus.front()),
                              ". A project's own -gencode flags override TORCH_CUDA_ARCH_LIST."}),
                      replace_project_archs(context, "run replaces them:"));
  }
  // With no file to read, the traceback is the best evidence.
  const std::string name = innermost_package(context.log);
  const Libtorch* torch = env.cuda_torch();
  if (!env.is_hearsay || torch == nullptr || torch->images.empty() || name.empty() ||
      package_of_path(context.log.files.back()) != name)
    return std::nullopt;
  // Any later call may report a kernel's failure, so only a package's own ops are suspects.
  const std::string last = replaced(context.log.files.back(), "\\", "/");
  const std::string inside = "/" + last.substr(top_in_site(last).value_or(SiteEntry()).site.size());
  const Pieces marks = {"/ops", "_ops", "cuda", "kernel", "_interface"};
  if (std::none_of(marks.begin(), marks.end(),
                   [&](std::string_view mark) { return contains(inside, mark); }))
    return std::nullopt;
  Finding finding = make_cause(
      Id::kExtensionNoCode,
      concat({"Most likely ", printable(name), " has no GPU code for ", to_string(gpus.front()),
              ": the traceback ends there, and this torch should have."}),
      rebuild(env, package_named(env, name)));
  finding.subject = name;
  return finding;
}

}  // namespace torch_arch_guard::logs
