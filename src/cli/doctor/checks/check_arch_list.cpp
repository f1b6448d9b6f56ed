// This check reports a TORCH_CUDA_ARCH_LIST that is invalid, omits a GPU, or names an arch that
// nvcc cannot build.

#include <algorithm>
#include <utility>

#include "cli/doctor/checks/arch_list_fixes.hpp"
#include "cli/doctor/checks/checks.hpp"
#include "cli/doctor/checks/wording.hpp"
#include "common/arch_plan/spec.hpp"
#include "runtime/verdict/remedy_text.hpp"

namespace torch_arch_guard::doctor {
namespace {

constexpr const char* kVariable = kArchListVariable;

// Returns whether torch.utils.cpp_extension accepts the list, following its _get_cuda_arch_flags.
// Each single space or semicolon ends an item. An item is a generation's name, or X.Y with an
// optional "a" and "+PTX".
bool torch_accepts_list(const std::string& list) {
  static constexpr std::pair<std::string_view, std::string_view> kNames[] = {
#include "common/tables/arch_names.inc"
  };
  if (list == "native") return true;
  const Strings items = [&] {
    const std::vector<std::string_view> pieces = split(list, " ;");
    return Strings(pieces.begin(), pieces.end());
  }();
  const auto is_valid_item = [](std::string_view item) {
    const bool ptx = take_suffix(item, "+PTX");
    for (const auto& [name, meaning] : kNames) {
      if (item == name) return !(ptx && ends_with(meaning, "+PTX"));
    }
    const std::optional<Arch> arch = parse_arch(item);
    return arch && arch->suffix != Suffix::kFamily && to_string(*arch) == item;
  };
  return join(items, ";").size() == list.size() &&
         std::all_of(items.begin(), items.end(), is_valid_item);
}

// Returns the images that nvcc cannot build. Returns none if another finding already reports a
// problem with that nvcc.
Images unknown_to_nvcc(const Environment& env, const Images& images, const Findings& findings) {
  const auto says_nvcc_works = [](const Finding& finding) { return finding.id == Id::kNvcc; };
  Images unknown;
  if (!env.tools.toolkit || std::none_of(findings.begin(), findings.end(), says_nvcc_works))
    return unknown;
  for (const Image& image : images) {
    if (!env.tools.toolkit->builds(image.arch)) insert(unknown, image);
  }
  return unknown;
}

}  // namespace

void check_arch_list(const Environment& env, Findings& findings) {
  const std::string& list = env.tools.arch_list;
  if (list.empty()) return;
  Finding finding = {
      Id::kArchList, Severity::kWarning, "", {"it is " + quote(list)}, unset_arch_list_fix()};
  Spec spec;
  try {
    spec = parse_spec(list, kVariable);
  } catch (const Error& error) {
    finding.message = concat({kVariable, " is not an arch list."});
    finding.evidence = {std::string(split(error.what(), "\n").front())};
    findings.push_back(finding);
    return;
  }

  // The list is judged as if it were a package built for those archs. The driver is ignored,
  // because the driver that is needed depends on a toolkit that has not been chosen yet.
  const Package planned = {"", {{{{spec.images}}}}, spec.images};
  Machine machine = env.machine;
  machine.driver.reset();
  const Verdict verdict = judge(planned, nullptr, machine);
  std::vector<Device> omitted;
  for (const DeviceVerdict& judged : verdict.devices) {
    if (!judged.runs() && spec.keywords.empty()) omitted.push_back(*judged.device);
  }
  if (!omitted.empty()) {
    const Remedy remedy = choose_remedy(verdict, env.tools.nvcc());
    finding.message = concat({kVariable, " omits ", list_capabilities(omitted),
                              ", so what you build will not run here."});
    finding.fix =
        concat({remedy.toolkit ? "Build with " + toolkit_text(remedy) + ", and:" : "Add it:",
                set_lines(kVariable, torch_arch_list(remedy.archs))});
  } else if (const Images unknown = unknown_to_nvcc(env, spec.images, findings); !unknown.empty()) {
    finding.message =
        concat({kVariable, " has ", to_spec(unknown), ", which nvcc ",
                to_string(env.tools.toolkit.value_or(Toolkit()).version), " cannot build."});
  } else if (!torch_accepts_list(list)) {
    finding.message = concat({"torch's own builder rejects this ", kVariable,
                              " with \"Unknown CUDA arch\". Only guarded builds accept it."});
    if (const std::string same = torch_arch_list(spec.images);
        spec.keywords.empty() && torch_accepts_list(same)) {
      finding.fix = "Write it in torch's format:" + set_lines(kVariable, same);
    }
  }
  if (!finding.message.empty()) findings.push_back(finding);
}

}  // namespace torch_arch_guard::doctor
