#include "cli/doctor/logs/explain.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/logs/analysers.hpp"
#include "cli/doctor/logs/fix_steps.hpp"
#include "cli/doctor/logs/subject.hpp"

namespace torch_arch_guard::logs {
namespace {

using Places = std::vector<std::size_t>;

template <typename Test>
void prefer(Places& places, Test is_better) {
  const auto rest = std::stable_partition(places.begin(), places.end(), is_better);
  if (rest != places.begin()) places.erase(rest, places.end());
}

Places findings_that_explain(const KnownError& known, const HitContext& context) {
  const Findings& findings = context.findings;
  const auto is_named = [&](std::size_t i) { return context.log.names(findings[i].subject); };
  // A message that names a library is about that one.
  const bool names_culprit = !package_of_named_library(context).empty();
  Places places;
  for (const Id id : known.explained_by) {
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].id == id && (findings[i].subject.empty() || !names_culprit || is_named(i)))
        places.push_back(i);
    }
  }
  // Nearly every large package has kernels for other GPUs.
  const auto is_mere_note = [&](std::size_t i) {
    return findings[i].id == Id::kExtensionPartial && !is_named(i);
  };
  places.erase(std::remove_if(places.begin(), places.end(), is_mere_note), places.end());
  const auto is_sure_of_torch = [&](std::size_t i) {
    return findings[i].subject.empty() && findings[i].severity == Severity::kError;
  };
  prefer(places, [&](std::size_t i) {
    return is_sure_of_torch(i) || (!findings[i].subject.empty() && is_named(i));
  });
  prefer(places, [&](std::size_t i) {
    return !findings[i].is_latent && findings[i].severity != Severity::kOk;
  });
  return places;
}

std::optional<Finding> proved_by_log(const KnownError& known, const HitContext& context) {
  if (known.analyser != nullptr) return known.analyser(context);
  if (!known.proves) return std::nullopt;
  return make_cause(*known.proves, known.meaning, format_fix(known, context));
}

// Once it is known that the program called them, they are no mere note.
void promote_partial(const HitContext& context, Finding& finding) {
  finding.severity = Severity::kWarning;
  finding.message = "The program called kernels of " + printable(finding.subject) +
                    " that were built only for other GPUs.";
  finding.fix = "Turn that part off, or choose another of its back ends. Else update it:" +
                upgrade_named_package(context.env, finding.subject);
}

// What was said of nvcc before the causes were known may now be beside the point, or wrong.
void make_one_plan(const doctor::Environment& env, bool replaced_torch, Findings& findings) {
  const bool torch_changes = !replaced_torch && doctor::replaces_torch(findings);
  const bool nvcc_is_blamed = std::any_of(findings.begin(), findings.end(), [](const Finding& one) {
    return one.explains_error && (one.id == Id::kNvccCannotCompile || one.id == Id::kProjectCheck ||
                                  one.id == Id::kNvccHostCompiler);
  });
  const auto is_outdated = [&](const Finding& one) {
    const bool is_of_tools = one.id >= Id::kNvccOtherCuda && one.id <= Id::kToolkitPaths;
    return !one.explains_error &&
           (one.id == Id::kNvcc ? torch_changes || nvcc_is_blamed : torch_changes && is_of_tools);
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_outdated), findings.end());
  if (torch_changes) doctor::check_build_tools(env, findings);
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return !b.explains_error && (a.explains_error || a.severity > b.severity);
  });
}

}  // namespace

void widen(doctor::Scope& scope, const Log& log) {
  scope.has_log = !log.is_empty;
  scope.files = log.files;
  for (const Hit& hit : log.hits) {
    if (known_errors()[hit.error].analyser != analyse_missing_module) continue;
    const std::string name = package_of_missing_module(log, hit);
    if (!name.empty()) scope.packages.push_back(name);
  }
}

std::vector<Recognised> explain_log(const Log& log, const doctor::Environment& env,
                                    Findings& findings) {
  std::vector<Hit> hits = log.hits;
  std::stable_sort(hits.begin(), hits.end(), [](const Hit& a, const Hit& b) {
    return std::tuple(a.is_warning, a.number, a.error) <
           std::tuple(b.is_warning, b.number, b.error);
  });
  const bool replaced_torch = doctor::replaces_torch(findings);
  std::vector<Recognised> recognised;
  std::set<std::size_t> told;
  std::uint64_t last_line = 0;
  Places causes;
  for (const Hit& hit : hits) {
    const KnownError& known = known_errors()[hit.error];
    const HitContext context = {env, findings, log, hit};
    if (hit.number == last_line || (known.only_if != nullptr && !known.only_if(context))) continue;
    last_line = hit.number;
    if (!told.insert(hit.error).second) continue;
    recognised.push_back({hit.line, known.meaning, format_fix(known, context)});
    Places places = findings_that_explain(known, context);
    // What follows a failure is mostly its consequence, and a second fix would compete with the
    // first.
    const bool is_beside_the_point =
        hit.is_warning && !log.first_error.empty() && !contains(hit.line, log.first_error);
    std::optional<Finding> proved = places.empty() && causes.empty() && !is_beside_the_point
                                        ? proved_by_log(known, context)
                                        : std::nullopt;
    if (proved) {
      if (replaced_torch) doctor::put_torch_first(env, *proved);
      const auto is_same = [&](const Finding& other) {
        return other.id == proved->id && other.subject == proved->subject;
      };
      findings.erase(std::remove_if(findings.begin(), findings.end(), is_same), findings.end());
      places = {findings.size()};
      findings.push_back(*proved);
    }
    for (const std::size_t i : places) {
      if (findings[i].explains_error) continue;
      if (findings[i].id == Id::kExtensionPartial) promote_partial(context, findings[i]);
      findings[i].explains_error = true;
      causes.push_back(i);
    }
  }
  Findings ordered;
  for (const std::size_t i : causes) ordered.push_back(findings[i]);
  for (Finding& finding : findings) {
    if (!finding.explains_error) ordered.push_back(std::move(finding));
  }
  findings = std::move(ordered);
  make_one_plan(env, replaced_torch, findings);
  doctor::drop_latent(findings);
  for (Recognised& one : recognised) {
    if (!causes.empty()) one.hint.clear();
  }
  return recognised;
}

}  // namespace torch_arch_guard::logs
