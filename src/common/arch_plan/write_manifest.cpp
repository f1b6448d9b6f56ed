#include "common/arch_plan/write_manifest.hpp"

#include <utility>

namespace torch_arch_guard {
namespace {

void write_images(Json& json, const Images& images) {
  json.set("sass", names(images, ImageKind::kSass));
  json.set("ptx", names(images, ImageKind::kPtx));
}

}  // namespace

Json to_json(const Manifest& manifest) {
  Json groups = Json::array();
  for (const Group& group : manifest.groups) {
    Json entry = Json::object();
    entry.set("name", group.name);
    write_images(entry, group.images);
    entry.set("optional", Json::boolean(group.optional));
    entry.set("external", Json::boolean(group.external));
    groups.add(std::move(entry));
  }
  Json json = Json::object();
  json.set("schema", Json::number(1));
  json.set("name", manifest.name);
  write_images(json, manifest.images);
  json.set("groups", std::move(groups));
  json.set("ptx_isa", Json::optional(manifest.isa.major > 0 ? to_string(manifest.isa) : ""));
  json.set("nvcc", Json::optional(manifest.nvcc.text));
  json.set("torch", Json::optional(manifest.torch.text));
  json.set("cxx11_abi", manifest.cxx11_abi ? Json::boolean(*manifest.cxx11_abi) : Json());
  json.set("rule", manifest.rule ? Json(name_in(kRuleNames, *manifest.rule)) : Json());
  json.set("policy", name_in(kPolicyNames, manifest.policy));
  json.set("cpu_only", Json::boolean(manifest.cpu_only));
  json.set("relocatable", Json::boolean(manifest.relocatable));
  json.set("prebuilt", Json::optional(name_in(kPrebuiltNames, manifest.prebuilt)));
  json.set("static_libraries", Json::boolean(manifest.static_libraries));
  json.set("min_arch", Json::optional(manifest.min_arch ? to_string(*manifest.min_arch) : ""));
  if (manifest.oldest_torch) json.set("oldest_torch", to_string(*manifest.oldest_torch));
  if (manifest.oldest_python) json.set("oldest_python", to_string(*manifest.oldest_python));
  if (manifest.under_run) json.set("under_run", Json::boolean(true));
  if (manifest.no_import_hook) json.set("no_import_hook", Json::boolean(true));
  return json;
}

}  // namespace torch_arch_guard
