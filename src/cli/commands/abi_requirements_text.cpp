#include "cli/commands/abi_requirements_text.hpp"
#include "cli/inspect/abi_requirements.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::cli {
namespace {

using Kind = AbiRequirement::Kind;

std::string describe(const AbiRequirement& requirement, std::string_view what) {
  const bool is_stable = requirement.kind == Kind::kStable;
  if (!requirement.release) {
    return is_stable ? concat({what, "'s stable ABI"})
                     : concat({"the ", what, " it was built for"});
  }
  return concat({what, " ", to_string(*requirement.release), is_stable ? " or newer" : " alone"});
}

Json version_json(std::optional<Version> version) {
  return Json::optional(version ? to_string(*version) : "");
}

Json requirement_json(const AbiRequirement& requirement) {
  if (requirement.kind == Kind::kNone) return {};
  Json json = Json::object();
  return json.set("stable", Json::boolean(requirement.kind == Kind::kStable))
      .set("version", version_json(requirement.release));
}

}  // namespace

std::string describe_abi_requirements(const Contents& file) {
  if (!file.requirements) return "";
  const AbiRequirements requirements = abi_requirements_of(file);
  Strings parts;
  if (requirements.python.kind != Kind::kNone)
    parts.push_back(describe(requirements.python, "Python"));
  if (requirements.torch.kind != Kind::kNone)
    parts.push_back(describe(requirements.torch, "torch"));
  if (const std::optional<Version> cuda = requirements.cuda) {
    parts.push_back(concat(
        {"CUDA ", cudart_series(*cuda), requirements.links_cudart ? " (its libcudart)" : ""}));
  }
  if (requirements.glibc)
    parts.push_back(concat({"glibc ", to_string(*requirements.glibc), " or newer"}));
  return join(parts, ", ");
}

Json abi_requirements_json(const Contents& file) {
  if (!file.requirements) return {};
  const AbiRequirements requirements = abi_requirements_of(file);
  Json cuda;
  if (const std::optional<Version> version = requirements.cuda) {
    cuda = Json::object().set("version", cudart_series(*version));
    cuda.set("shared_runtime", Json::boolean(requirements.links_cudart));
  }
  Json json = Json::object();
  json.set("python", requirement_json(requirements.python))
      .set("torch", requirement_json(requirements.torch));
  return json.set("cuda", cuda).set("glibc", version_json(requirements.glibc));
}

}  // namespace torch_arch_guard::cli
