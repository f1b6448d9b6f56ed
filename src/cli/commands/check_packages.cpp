#include "cli/commands/check_packages.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/commands/files.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard::cli {
namespace {

PackageResult result_of(const PackageFiles& package, const NamedMachine& named) {
  PackageResult result = {&package, &named, {}, {}, ""};
  const Verdict verdict = package.judge_on(named.machine);
  for (const DeviceVerdict& judged : verdict.devices) {
    result.verdicts.push_back(judge_package(package, judged, named.machine.driver_mode()));
  }
  if (const std::optional<Remedy> remedy = remedy_for(package, verdict, result.runs())) {
    result.remedy = to_json(*remedy);
    result.fix = fix_text(*remedy, verdict);
  }
  return result;
}

std::string summary_at(const PackageResult& result, std::size_t gpu) {
  return summary_of(*result.package, result.verdicts[gpu],
                    result.machine->label(result.machine->machine.devices[gpu]));
}

Json parts_json(const PackageVerdict& verdict) {
  Json parts = Json::array();
  for (const NamedPart& part : verdict.parts) {
    Json json = Json::object();
    json.set("path", part.file->path).set("why", name_in(kCaveatNames, part.caveat));
    json.set("fatbins",
             part.fatbins == 0 ? Json() : Json::number(static_cast<long long>(part.fatbins)));
    parts.add(std::move(json));
  }
  return parts;
}

void print_sentence(const std::string& line, bool runs, Style style) {
  print_line(concat({style == Style::kMarkdown ? "- " : "",
                     coloured(literal(line, style), runs ? Colour::kNone : Colour::kRed)}));
}

}  // namespace

bool PackageResult::runs() const {
  return std::all_of(verdicts.begin(), verdicts.end(), [](const auto& one) { return one.runs(); });
}

std::vector<PackageResult> judge_packages(const std::vector<PackageFiles>& packages,
                                          const std::vector<NamedMachine>& machines) {
  std::vector<PackageResult> results;
  for (const PackageFiles& package : packages) {
    for (const NamedMachine& named : machines) results.push_back(result_of(package, named));
  }
  return results;
}

Json to_json(const PackageResult& result) {
  Json list = Json::array();
  for (std::size_t i = 0; i < result.verdicts.size(); ++i) {
    const Device& device = result.machine->machine.devices[i];
    const PackageVerdict& verdict = result.verdicts[i];
    Json json = Json::object();
    json.set("gpu", to_string(device.capability.value_or(Arch{}))).set_text("name", device.name);
    json.set("runs", Json::boolean(verdict.runs()));
    json.set("status", name_in(kStatusNames, verdict.status));
    json.set("summary", summary_at(result, i)).set_text("reason", verdict.failure);
    list.add(std::move(json.set("parts", parts_json(verdict))));
  }
  Json json = Json::object();
  json.set("name", result.package->owner.name).set("path", result.package->owner.path);
  json.set_text("machine", result.machine->file).set("driver", result.machine->driver_json());
  json.set("results", std::move(list)).set("remedy", result.remedy).set("fix", result.fix);
  return json;
}

void print_summaries(const std::vector<PackageResult>& results, Style style) {
  std::string previous;
  for (const PackageResult& result : results) {
    for (std::size_t i = 0; i < result.verdicts.size(); ++i) {
      const std::string line = summary_at(result, i);
      if (line != previous) print_sentence(line, result.verdicts[i].runs(), style);
      previous = line;
    }
  }
}

void print_package_table(const std::vector<PackageResult>& results,
                         const std::vector<NamedMachine>& machines, Style style) {
  std::vector<Row> rows = {{{"package"}}};
  for (const NamedMachine& named : machines) {
    for (const Device& device : named.machine.devices) rows[0].push_back({named.label(device)});
  }
  Strings failures;
  std::set<const PackageFiles*> explained;
  for (const PackageResult& result : results) {
    if (result.machine == machines.data()) rows.push_back({{result.package->owner.name}});
    for (std::size_t i = 0; i < result.verdicts.size(); ++i) {
      rows.back().push_back(package_cell(result.verdicts[i]));
      if (result.verdicts[i].runs() || !explained.insert(result.package).second) continue;
      failures.push_back(summary_at(result, i));
    }
  }
  print_table(rows, style);
  print_package_legend(style);
  if (!failures.empty()) print_line("");
  for (const std::string& line : failures) print_sentence(line, false, style);
}

void print_fixes(const std::vector<PackageResult>& results, Style style) {
  for (const PackageResult& result : results) {
    if (result.fix.empty()) continue;
    const std::string heading =
        result.package->owner.name + result.machine->describe_source(" on ");
    print_line(concat({"\nFix for ", literal(heading, style), ":"}));
    // In Markdown the fix is printed as an indented code block, because no text inside such a block
    // can close it.
    if (style == Style::kMarkdown) print_line("");
    for (const std::string_view line : split(result.fix, "\n")) {
      print_line(concat({style == Style::kMarkdown ? "    " : "  ", line}));
    }
  }
}

}  // namespace torch_arch_guard::cli
