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

using FindingIndices = std::vector<std::size_t>;

// Keeps only the indices for which `is_better` is true. If it is true for none, all are kept.
template <typename Test>
void prefer(FindingIndices& indices, Test is_better) {
  const auto rest = std::stable_partition(indices.begin(), indices.end(), is_better);
  if (rest != indices.begin()) indices.erase(rest, indices.end());
}

// Returns the indices of the findings that best explain a known error.
FindingIndices findings_that_explain(const KnownError& known, const HitContext& context) {
  const Findings& findings = context.findings;
  const auto is_named = [&](std::size_t i) { return context.log.mentions(findings[i].subject); };
  // If the message names a library, findings about packages that the log does not mention are
  // ignored.
  const bool names_library = !package_of_named_library(context).empty();
  FindingIndices indices;
  for (const Id id : known.explained_by) {
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].id == id && (findings[i].subject.empty() || !names_library || is_named(i)))
        indices.push_back(i);
    }
  }
  // Nearly every large package has some kernels that are only for other GPUs, so such a finding
  // counts only if the log mentions the package.
  const auto is_unrelated_note = [&](std::size_t i) {
    return findings[i].id == Id::kExtensionPartial && !is_named(i);
  };
  indices.erase(std::remove_if(indices.begin(), indices.end(), is_unrelated_note), indices.end());
  const auto is_general_error = [&](std::size_t i) {
    return findings[i].subject.empty() && findings[i].severity == Severity::kError;
  };
  prefer(indices, [&](std::size_t i) {
    return is_general_error(i) || (!findings[i].subject.empty() && is_named(i));
  });
  prefer(indices, [&](std::size_t i) {
    return !findings[i].is_tentative && findings[i].severity != Severity::kOk;
  });
  return indices;
}

std::optional<Finding> proved_by_log(const KnownError& known, const HitContext& context) {
  if (known.analyser != nullptr) return known.analyser(context);
  if (!known.proves) return std::nullopt;
  return make_cause(*known.proves, known.meaning, format_fix(known, context));
}

// Turns the note that some of a package's kernels are only for other GPUs into a warning, now that
// the log shows that the program called one of them.
void promote_partial(const HitContext& context, Finding& finding) {
  finding.severity = Severity::kWarning;
  finding.message = "The program called kernels of " + printable(finding.subject) +
                    " that were built only for other GPUs.";
  finding.fix = "Turn that part off, or choose another of its back ends. Else update it:" +
                upgrade_named_package(context.env, finding.subject);
}

// Makes the findings consistent once the error's causes are known, and sorts them. Earlier findings
// about nvcc may now be irrelevant or wrong, for example if a fix replaces torch, so they are
// removed or computed again.
void reconcile_findings(const doctor::Environment& env, bool replaced_torch, Findings& findings) {
  const bool torch_changes = !replaced_torch && doctor::replaces_torch(findings);
  const bool nvcc_is_blamed =
      std::any_of(findings.begin(), findings.end(), [](const Finding& item) {
        return item.explains_error &&
               (item.id == Id::kNvccCannotCompile || item.id == Id::kProjectCheck ||
                item.id == Id::kNvccHostCompiler);
      });
  const auto is_outdated = [&](const Finding& item) {
    const bool is_about_tools = item.id >= Id::kNvccOtherCuda && item.id <= Id::kToolkitPaths;
    return !item.explains_error && (item.id == Id::kNvcc ? torch_changes || nvcc_is_blamed
                                                         : torch_changes && is_about_tools);
  };
  findings.erase(std::remove_if(findings.begin(), findings.end(), is_outdated), findings.end());
  if (torch_changes) doctor::check_build_tools(env, findings);
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return !b.explains_error && (a.explains_error || a.severity > b.severity);
  });
}

}  // namespace

void add_log_to_scope(doctor::Scope& scope, const Log& log) {
  scope.has_log = !log.is_empty;
  scope.files = log.files;
  for (const Hit& hit : log.hits) {
    if (known_errors()[hit.error].analyser != analyse_missing_module) continue;
    const std::string name = package_of_missing_module(log, hit);
    if (!name.empty()) scope.packages.push_back(name);
  }
}

std::vector<RecognisedError> explain_log(const Log& log, const doctor::Environment& env,
                                         Findings& findings) {
  std::vector<Hit> hits = log.hits;
  std::stable_sort(hits.begin(), hits.end(), [](const Hit& a, const Hit& b) {
    return std::tuple(a.is_warning, a.number, a.error) <
           std::tuple(b.is_warning, b.number, b.error);
  });
  const bool replaced_torch = doctor::replaces_torch(findings);
  std::vector<RecognisedError> recognised;
  std::set<std::size_t> reported;
  std::uint64_t last_line = 0;
  FindingIndices causes;
  for (const Hit& hit : hits) {
    const KnownError& known = known_errors()[hit.error];
    const HitContext context = {env, findings, log, hit};
    if (hit.number == last_line || (known.only_if != nullptr && !known.only_if(context))) continue;
    last_line = hit.number;
    if (!reported.insert(hit.error).second) continue;
    recognised.push_back({hit.line, known.meaning, format_fix(known, context)});
    FindingIndices indices = findings_that_explain(known, context);
    // Later errors are mostly consequences of the first, and a second fix would compete with the
    // first fix. The log is therefore analysed only until one cause is found, and a warning is
    // skipped if the log's first error is on another line.
    const bool is_unrelated_warning =
        hit.is_warning && !log.first_error.empty() && !contains(hit.line, log.first_error);
    std::optional<Finding> proved = indices.empty() && causes.empty() && !is_unrelated_warning
                                        ? proved_by_log(known, context)
                                        : std::nullopt;
    if (proved) {
      if (replaced_torch) doctor::reword_for_new_torch(env, *proved);
      const auto is_same = [&](const Finding& other) {
        return other.id == proved->id && other.subject == proved->subject;
      };
      findings.erase(std::remove_if(findings.begin(), findings.end(), is_same), findings.end());
      indices = {findings.size()};
      findings.push_back(*proved);
    }
    for (const std::size_t i : indices) {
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
  reconcile_findings(env, replaced_torch, findings);
  doctor::drop_tentative(findings);
  for (RecognisedError& item : recognised) {
    if (!causes.empty()) item.hint.clear();
  }
  return recognised;
}

}  // namespace torch_arch_guard::logs
