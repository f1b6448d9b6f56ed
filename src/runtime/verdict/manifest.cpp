#include "runtime/verdict/manifest.hpp"

#include "runtime/binary/torch_symbols.hpp"

namespace torch_arch_guard {
namespace {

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
  if (const auto policy = value_in<Policy>(kPolicyNames, word)) return *policy;
  fail({origin, " is ", quote(text), ", which is not a policy.\nFix: use error, warn or off."});
}

Prebuilt parse_prebuilt(std::string_view text) {
  return value_in<Prebuilt>(kPrebuiltNames, text).value_or(Prebuilt::kOther);
}

void forget_unlinked_code(Manifest& manifest) {
  manifest.images.clear();
  for (Group& group : manifest.groups) group.optional = group.optional || !group.external;
}

std::string describe_torch_mismatch(const Manifest& manifest, const Release& torch) {
  const std::optional<Version> built_for = manifest.torch.version();
  const std::optional<Version>& oldest = manifest.oldest_torch;
  if (!built_for || !torch.version() ||
      (oldest ? torch.version() >= oldest : built_for == torch.version())) {
    return "";
  }
  return concat({"was built for torch ",
                 oldest ? to_string(*oldest) : printable(manifest.torch.text),
                 oldest ? " or newer" : "", ", but this is torch ", printable(torch.text)});
}

std::string torch_to_install(const Manifest& manifest) {
  return manifest.oldest_torch ? concat({"torch>=", to_string(*manifest.oldest_torch)}) : "";
}

bool depends_on_torch_version(const Manifest& manifest, const std::string& path) {
  return manifest.oldest_torch || uses_unstable_torch_abi(path);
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
  manifest.nvcc = {json["nvcc"].text()};
  manifest.torch = {json["torch"].text()};
  manifest.oldest_torch = parse_version(json["oldest_torch"].text());
  manifest.oldest_python = parse_version(json["oldest_python"].text());
  if (!json["cxx11_abi"].is_null()) manifest.cxx11_abi = json["cxx11_abi"].is_true();
  manifest.rule = value_in<Rule>(kRuleNames, json["rule"].text());
  if (!json["policy"].is_null()) {
    manifest.policy = parse_policy(json["policy"].text(), "its manifest's policy");
  }
  manifest.cpu_only = json["cpu_only"].is_true();
  manifest.static_libraries = json["static_libraries"].is_true();
  manifest.min_arch = parse_arch(json["min_arch"].text());
  manifest.under_run = json["under_run"].is_true();
  manifest.no_import_hook = json["no_import_hook"].is_true();
  manifest.relocatable = json["relocatable"].is_true();
  manifest.prebuilt = parse_prebuilt(json["prebuilt"].text());
  return manifest;
}

}  // namespace torch_arch_guard
