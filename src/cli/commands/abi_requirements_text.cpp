#include "cli/commands/abi_requirements_text.hpp"
#include "cli/inspect/abi_requirements.hpp"
#include "runtime/arch/releases.hpp"

namespace torch_arch_guard::cli {
namespace {

using Kind = Tie::Kind;

std::string describe(const Tie& tie, std::string_view what) {
  const bool is_stable = tie.kind == Kind::kStable;
  if (!tie.release) {
    return is_stable ? concat({what, "'s stable ABI"})
                     : concat({"the ", what, " it was built for"});
  }
  return concat({what, " ", to_string(*tie.release), is_stable ? " or newer" : " alone"});
}

Json version_json(std::optional<Version> version) {
  return Json::optional(version ? to_string(*version) : "");
}

Json tie_json(const Tie& tie) {
  if (tie.kind == Kind::kNone) return {};
  Json json = Json::object();
  return json.set("stable", Json::boolean(tie.kind == Kind::kStable))
      .set("version", version_json(tie.release));
}

}  // namespace

std::string describe_ties(const Contents& file) {
  if (!file.ties) return "";
  const Ties ties = all_ties(file);
  Strings parts;
  if (ties.python.kind != Kind::kNone) parts.push_back(describe(ties.python, "Python"));
  if (ties.torch.kind != Kind::kNone) parts.push_back(describe(ties.torch, "torch"));
  if (const std::optional<Version> cuda = ties.cuda) {
    parts.push_back(
        concat({"CUDA ", cudart_series(*cuda), ties.links_cudart ? " (its libcudart)" : ""}));
  }
  if (ties.glibc) parts.push_back(concat({"glibc ", to_string(*ties.glibc), " or newer"}));
  return join(parts, ", ");
}

Json ties_json(const Contents& file) {
  if (!file.ties) return {};
  const Ties ties = all_ties(file);
  Json cuda;
  if (const std::optional<Version> version = ties.cuda) {
    cuda = Json::object().set("version", cudart_series(*version));
    cuda.set("shared_runtime", Json::boolean(ties.links_cudart));
  }
  Json json = Json::object();
  json.set("python", tie_json(ties.python)).set("torch", tie_json(ties.torch));
  return json.set("cuda", cuda).set("glibc", version_json(ties.glibc));
}

}  // namespace torch_arch_guard::cli
