#include "doctor/known_errors.hpp"

#include <algorithm>
#include <map>

namespace torch_arch_guard::doctor {
namespace {

struct KnownError {
  const char* text;
  const char* meaning;
  std::vector<Id> causes;
  const char* hint;
};

std::string line_around(std::string_view log, std::size_t at) {
  constexpr std::size_t kContext = 120;
  const std::size_t start = std::max(log.find_last_of("\r\n", at) + 1, at - std::min(at, kContext));
  const std::size_t end = std::min(log.find_first_of("\r\n", at), at + kContext);
  return std::string(trim(log.substr(start, end - start)));
}

}  // namespace

std::vector<Recognised> explain_log(std::string_view text, Findings& findings) {
  static const KnownError kKnownErrors[] = {
#include "data/known_errors.inc"
  };
  const std::string log = plain_typography(text);  // as copied from a web page
  const std::string lower = lowercase(log);
  std::multimap<std::size_t, const KnownError*> matches;
  for (const KnownError& known : kKnownErrors) {
    const std::size_t at = lower.find(known.text);
    if (at != std::string::npos) matches.emplace(at, &known);
  }
  std::vector<Recognised> recognised;
  auto rest = findings.begin();
  for (const auto& [at, known] : matches) {
    bool explained = false;
    for (const Id cause : known->causes) {
      const auto is_cause = [&](const Finding& finding) { return finding.id == cause; };
      explained = explained || std::any_of(findings.begin(), findings.end(), is_cause);
      rest = std::stable_partition(rest, findings.end(), is_cause);
    }
    recognised.push_back({line_around(log, at), known->meaning, explained ? "" : known->hint});
  }
  std::for_each(findings.begin(), rest, [](Finding& finding) { finding.explains_error = true; });
  return recognised;
}

}  // namespace torch_arch_guard::doctor
