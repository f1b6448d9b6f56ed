#include <algorithm>

#include "cli/log_input.hpp"
#include "cli/output.hpp"
#include "doctor/checks.hpp"
#include "doctor/known_errors.hpp"
#include "doctor/redact.hpp"
#include "doctor/smoke_test.hpp"

namespace torch_arch_guard::cli {
namespace {

struct Report {
  doctor::Findings findings;
  std::vector<doctor::Recognised> recognised;
  bool has_log = false;
};

std::size_t count(const Report& report, Severity severity) {
  const auto is_it = [&](const doctor::Finding& finding) { return finding.severity == severity; };
  return static_cast<std::size_t>(
      std::count_if(report.findings.begin(), report.findings.end(), is_it));
}

std::string summary(const Report& report) {
  Strings parts;
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    const auto number = static_cast<long long>(count(report, severity));
    if (number == 0) continue;
    parts.push_back(concat({decimal(number), " ", to_string(severity), number > 1 ? "s" : ""}));
  }
  return parts.empty() ? "No problem was found." : join(parts, ", ") + ".";
}

void print_json(const Report& report, const Machine& machine) {
  Json findings = Json::array();
  for (const doctor::Finding& finding : report.findings) findings.add(to_json(finding));
  Json recognised = Json::array();
  for (const doctor::Recognised& one : report.recognised) {
    Json entry = Json::object();
    entry.set("line", one.line).set("meaning", one.meaning).set("hint", Json::optional(one.hint));
    recognised.add(std::move(entry));
  }
  Json json = Json::object();
  json.set("findings", std::move(findings)).set("recognised", std::move(recognised));
  print_line(json.set("machine", to_json(machine)).dump(true));
}

// Each entry is a heading and its details. In Markdown the details are an indented block, which
// nothing inside it can end.
class Printer {
 public:
  explicit Printer(Style style) : style_(style) {
    if (style == Style::kMarkdown) identity_ = doctor::Identity::from_environment();
  }

  void entry(const char* label, Colour colour, const std::string& heading, const Strings& details) {
    constexpr std::size_t kLabelWidth = 9;
    const bool markdown = style_ == Style::kMarkdown;
    const std::string title = literal(redact(heading, identity_), style_);
    print_line(markdown ? concat({"**", label, "**: ", title, details.empty() ? "" : "\n"})
                        : coloured(padded(label, kLabelWidth), colour) + title);
    for (const std::string& line : details) {
      print_line(std::string(markdown ? 4 : kLabelWidth + 2, ' ') +
                 printable(redact(line, identity_)));
    }
    print_line("");
  }

 private:
  Style style_;
  doctor::Identity identity_;
};

void print_report(const Report& report, Style style) {
  static constexpr Colour kColours[] = {Colour::kGreen, Colour::kYellow, Colour::kRed};
  Printer printer(style);
  if (style == Style::kMarkdown) print_line("### torch-arch-guard doctor\n");
  for (const doctor::Recognised& one : report.recognised) {
    Strings details = {one.line};
    if (!one.hint.empty()) details.push_back("No finding explains it. " + one.hint);
    printer.entry("message", Colour::kCyan, one.meaning, details);
  }
  if (report.has_log && report.recognised.empty()) {
    printer.entry("message", Colour::kCyan, "The text holds no message that is known here.", {});
  }
  for (const doctor::Finding& finding : report.findings) {
    Strings details = finding.evidence;
    if (!finding.fix.empty()) {
      const std::string fix = "Fix: " + finding.fix;
      for (const std::string_view line : split(fix, "\n")) details.emplace_back(line);
    }
    printer.entry(finding.explains_error ? "cause" : to_string(finding.severity),
                  kColours[static_cast<std::size_t>(finding.severity)], finding.message, details);
  }
  print_line(summary(report));
}

}  // namespace

int run_doctor(const DoctorOptions& options, Style style) {
  const bool from_input = options.error && (options.error->empty() || *options.error == "-");
  // A program that pipes its log here holds GPU memory until it ends, so it is waited for first.
  std::string log = from_input ? read_log(true) : options.error.value_or("");
  const doctor::Environment env = doctor::read_environment(
      options.python, options.modules.empty() ? std::nullopt : std::optional(options.modules));
  if (!options.error) log = read_log(false);

  Report report = {doctor::diagnose(env), {}, options.error.has_value()};
  if (options.run) {
    log += "\n" + run_smoke_test(env, std::chrono::seconds(options.timeout), report.findings);
    doctor::sort_findings(report.findings);
  }
  report.recognised = explain_log(log, report.findings);
  if (style == Style::kJson) {
    print_json(report, env.machine);
  } else {
    print_report(report, style);
  }
  return count(report, Severity::kError) > 0 ? kCannotRun : kFine;
}

}  // namespace torch_arch_guard::cli
