#include "helper/header_pruning/factories.hpp"

#include "common/util/strings.hpp"

namespace torch_arch_guard::lean {
namespace {

// The function whose text begins so. In these headers only a function's last brace starts a line.
std::string_view function_at(std::string_view text, std::string_view start) {
  const std::size_t from = text.find(start);
  const std::size_t end = from == std::string_view::npos ? from : text.find("\n}", from);
  return end == std::string_view::npos ? "" : text.substr(from, end + 2 - from);
}

// c10 can ask libtorch for the object that `make_variable` constructs, without knowing its class.
constexpr std::string_view kNewMeta = "std::make_unique<AutogradMeta>(";
constexpr std::string_view kPrelude = R"(namespace torch_arch_guard_lean {
using Variable = at::Tensor;
inline auto new_meta(at::TensorImpl* owner, bool requires_grad) {
  auto meta = c10::impl::GetAutogradMetaFactory()->make();
  meta->set_requires_grad(requires_grad, owner);
  return meta;
}
)";

}  // namespace

std::string only_factories(std::string_view header, const std::set<std::string_view>& names) {
  constexpr std::string_view kStart = "\ninline at::Tensor ";
  std::string kept;
  for (std::string_view function; !(function = function_at(header, kStart)).empty();) {
    const auto from = static_cast<std::size_t>(function.data() - header.data());
    const std::string_view name = function.substr(0, function.find('(')).substr(kStart.size());
    kept += header.substr(0, names.count(name) > 0 ? from + function.size() : from);
    header.remove_prefix(from + function.size());
  }
  return kept.append(header);
}

std::string without_autograd(std::string factories, std::string_view variable_header) {
  const std::string_view maker =
      function_at(variable_header, "inline Variable make_variable(\n    at::Tensor data,");
  const std::size_t place = factories.find("\nnamespace torch {");
  if (!contains(maker, kNewMeta) || !contains(factories, "autograd::make_variable(") ||
      place == std::string::npos) {
    return factories;
  }
  std::string copy =
      concat({"\n", kPrelude, function_at(variable_header, "inline bool is_tensor_stealable("),
              "\n", maker, "\n}\n"});
  copy = replaced(replaced(copy, kNewMeta, "new_meta("), "impl::is_tensor_", "is_tensor_");
  copy = replaced(copy, "is_tensor_stealable", "is_stealable");  // or it would seem to need torch's
  return replaced(factories.insert(place, copy), "autograd::make_variable(",
                  "::torch_arch_guard_lean::make_variable(");
}

}  // namespace torch_arch_guard::lean
