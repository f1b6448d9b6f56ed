#include "plan/manifest.hpp"

#include <utility>

namespace torch_arch_guard {
namespace {

constexpr std::string_view kPolicyNames[] = {"error", "warn", "off"};
constexpr std::string_view kPrebuiltNames[] = {"", "other", "nvidia"};

void write_images(Json& json, const Images& images) {
  json.set("sass", names(images, ImageKind::kSass));
  json.set("ptx", names(images, ImageKind::kPtx));
}

Images read_images(const Json& json, Version isa) {
  Images images;
  for (const ImageKind kind : {ImageKind::kSass, ImageKind::kPtx}) {
    for (const Json& name : json[kind == ImageKind::kSass ? "sass" : "ptx"].items()) {
      const std::optional<Arch> arch = parse_arch(after(name.text(), "_"));
      if (!arch) fail({"its manifest lists ", quote(name.text()), ", which is not an arch"});
      insert(images, {kind, *arch, kind == ImageKind::kPtx ? isa : Version{}});
    }
  }
  return images;
}

}  // namespace

Policy parse_policy(std::string_view text, std::string_view origin) {
  const std::string word = lowercase(trim(text, " \t\r\n\"'"));
  for (std::size_t i = 0; i < std::size(kPolicyNames); ++i) {
    if (word == kPolicyNames[i]) return static_cast<Policy>(i);
  }
  fail({origin, " is ", quote(text), ", which is not a policy.\nFix: use error, warn or off."});
}

Prebuilt parse_prebuilt(std::string_view text) {
  if (text.empty()) return Prebuilt::kNone;
  return text == "nvidia" ? Prebuilt::kNvidia : Prebuilt::kOther;
}

std::vector<Images> Manifest::required() const {
  std::vector<Images> parts;
  if (!images.empty()) parts.push_back(images);
  for (const Group& group : groups) {
    if (!group.optional && !group.images.empty()) parts.push_back(group.images);
  }
  return parts;
}

void forget_unlinked_code(Manifest& manifest) {
  manifest.images.clear();
  for (Group& group : manifest.groups) group.optional = group.optional || !group.external;
}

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
  json.set("nvcc", Json::optional(manifest.nvcc));
  json.set("torch", Json::optional(manifest.torch));
  json.set("cxx11_abi", manifest.cxx11_abi ? Json::boolean(*manifest.cxx11_abi) : Json());
  json.set("rule", Json::optional(manifest.rule));
  json.set("policy", kPolicyNames[static_cast<std::size_t>(manifest.policy)]);
  json.set("cpu_only", Json::boolean(manifest.cpu_only));
  json.set("relocatable", Json::boolean(manifest.relocatable));
  json.set("prebuilt", Json::optional(kPrebuiltNames[static_cast<std::size_t>(manifest.prebuilt)]));
  json.set("static_libraries", Json::boolean(manifest.static_libraries));
  json.set("min_arch", Json::optional(manifest.min_arch ? to_string(*manifest.min_arch) : ""));
  return json;
}

Manifest manifest_from_json(const Json& json) {
  if (json["schema"].kind() != Json::Kind::kNumber) fail({"its manifest has no schema number"});
  Manifest manifest;
  manifest.name = json["name"].text();
  manifest.isa = parse_version(json["ptx_isa"].text()).value_or(Version{});
  manifest.images = read_images(json, manifest.isa);
  for (const Json& group : json["groups"].items()) {
    manifest.groups.push_back({group["name"].text(), read_images(group, manifest.isa),
                               group["optional"].is_true(), group["external"].is_true()});
  }
  manifest.nvcc = json["nvcc"].text();
  manifest.torch = json["torch"].text();
  if (!json["cxx11_abi"].is_null()) manifest.cxx11_abi = json["cxx11_abi"].is_true();
  manifest.rule = json["rule"].text();
  if (!json["policy"].is_null()) {
    manifest.policy = parse_policy(json["policy"].text(), "its manifest's policy");
  }
  manifest.cpu_only = json["cpu_only"].is_true();
  manifest.static_libraries = json["static_libraries"].is_true();
  manifest.min_arch = parse_arch(json["min_arch"].text());
  manifest.relocatable = json["relocatable"].is_true();
  manifest.prebuilt = parse_prebuilt(json["prebuilt"].text());
  return manifest;
}

}  // namespace torch_arch_guard
