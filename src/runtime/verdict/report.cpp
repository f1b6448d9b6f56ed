#include "runtime/verdict/report.hpp"

#include <utility>

#include "runtime/verdict/message.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard {
namespace {

Json device_json(const Verdict& verdict, const DeviceVerdict& judged) {
  Json groups = Json::object();
  for (const Code& file : verdict.package.files) {
    for (const Part& part : file.parts) {
      if (part.group.empty() || !groups[part.group].is_null()) continue;
      groups.set(part.group, Json::boolean(group_runs(file, part, judged.gpu, verdict.machine)));
    }
  }
  const bool has_torch = verdict.torch != nullptr && !verdict.torch->images.empty();
  Json json = Json::object();
  json.set("index", Json::number(judged.device->index));
  json.set_text("gpu", to_string(judged.gpu));
  json.set_text("module", name_in(kStatusNames, status_of(judged.package_fit)));
  json.set_text("libtorch", has_torch ? name_in(kStatusNames, status_of(judged.torch)) : "");
  json.set("groups", std::move(groups));
  return json;
}

}  // namespace

Json to_json(const Verdict& verdict) {
  Json results = Json::array();
  for (const DeviceVerdict& judged : verdict.devices) results.add(device_json(verdict, judged));
  Json json = Json::object();
  json.set("name", verdict.package.name);
  json.set_text("severity", name_in(kSeverityNames, verdict.severity));
  json.set("message", message(verdict));
  json.set("remedy", to_json(choose_remedy(verdict)));
  json.set("machine", to_json(verdict.machine));
  json.set("results", std::move(results));
  return json;
}

Status status_of(const Outcome& outcome) {
  if (!outcome.runs()) return Status::kIncompatible;
  return outcome.fit == Fit::kNative ? Status::kNative : Status::kJit;
}

Status status_of(PackageFit package_fit) {
  static constexpr Status kStatuses[] = {Status::kNoDeviceCode, Status::kNative,
                                         Status::kPartial,      Status::kJit,
                                         Status::kPartial,      Status::kIncompatible};
  return kStatuses[static_cast<std::size_t>(package_fit)];
}

}  // namespace torch_arch_guard
