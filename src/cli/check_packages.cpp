#include "cli/check_packages.hpp"

#include <utility>

#include "doctor/torch_import.hpp"
#include "host/folders.hpp"
#include "inspect/file_code.hpp"
#include "runtime/verdict/remedy_text.hpp"
#include "runtime/verdict/report.hpp"

namespace torch_arch_guard::cli {
namespace {

using Files = std::vector<const Contents*>;

std::vector<Files> group_by_package(const Inventory& inventory) {
  std::vector<Files> groups;
  for (const Contents& file : inventory.files) {
    if ((file.package.empty() && !file.manifest) || doctor::is_cuda_library(name_of(file.path))) {
      continue;
    }
    if (file.package.empty() || groups.empty() || groups.back()[0]->package != file.package) {
      groups.emplace_back();
    }
    groups.back().push_back(&file);
  }
  return groups;
}

PackageResult result_of(const std::string& name, const Verdict& verdict, const std::string& file) {
  // The GPUs in question need not share a machine, so hiding some is no answer.
  Remedy remedy = choose_remedy(verdict);
  remedy.gpus_to_keep.clear();
  const std::string fix = fix_text(remedy, verdict);
  Json results = Json::array();
  for (const DeviceVerdict& judged : verdict.devices) {
    const Status status =
        verdict.torch != nullptr ? status_of(judged.torch) : status_of(judged.standing);
    results.add(Json::object()
                    .set("gpu", to_string(judged.gpu))
                    .set("status", name_in(kStatusNames, status)));
  }
  Json json = Json::object();
  json.set("name", name).set_text("machine", file).set("results", std::move(results));
  json.set("remedy", to_json(remedy)).set("fix", fix);
  return {concat({name, file.empty() ? "" : " on ", file}), fix, std::move(json)};
}

}  // namespace

std::vector<PackageResult> judge_packages(const Inventory& inventory,
                                          const std::vector<NamedMachine>& machines) {
  std::vector<PackageResult> results;
  for (const Files& files : group_by_package(inventory)) {
    const Contents& first = *files[0];
    const std::string name =
        first.package.empty() ? first.manifest.value_or(Manifest()).name : first.package;
    std::optional<Libtorch> torch;
    for (const Contents* file : files) {
      if (!torch) torch = libtorch_in(*file);
    }
    const Package package = package_of(name, torch ? Files() : files);
    for (const auto& [file, machine] : machines) {
      results.push_back(result_of(name, judge(package, torch ? &*torch : nullptr, machine), file));
    }
  }
  return results;
}

}  // namespace torch_arch_guard::cli
