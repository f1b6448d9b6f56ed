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

// As _get_cuda_arch_flags in torch.utils.cpp_extension: each space or semicolon ends a word, and a
// word is a generation's name, or X.Y with an optional "a" and "+PTX".
bool torchs_builder_takes(const std::string& list) {
  static constexpr std::pair<std::string_view, std::string_view> kNames[] = {
#include "common/tables/arch_names.inc"
  };
  if (list == "native") return true;
  const Strings words = [&] {
    const std::vector<std::string_view> runs = split(list, " ;");
    return Strings(runs.begin(), runs.end());
  }();
  const auto is_word = [](std::string_view word) {
    const bool ptx = take_suffix(word, "+PTX");
    for (const auto& [name, meaning] : kNames) {
      if (word == name) return !(ptx && ends_with(meaning, "+PTX"));
    }
    const std::optional<Arch> arch = parse_arch(word);
    return arch && arch->suffix != Suffix::kFamily && to_string(*arch) == word;
  };
  return join(words, ";").size() == list.size() && std::all_of(words.begin(), words.end(), is_word);
}

// Empty where that nvcc is to be replaced anyway.
Images unknown_to_nvcc(const Environment& env, const Images& images, const Findings& findings) {
  const auto is_fine = [](const Finding& finding) { return finding.id == Id::kNvcc; };
  Images unknown;
  if (!env.tools.toolkit || std::none_of(findings.begin(), findings.end(), is_fine)) return unknown;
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
      Id::kArchList, Severity::kWarning, "", {"it is " + quote(list)}, drop_arch_list()};
  Spec spec;
  try {
    spec = parse_spec(list, kVariable);
  } catch (const Error& error) {
    finding.message = concat({kVariable, " is not an arch list."});
    finding.evidence = {std::string(split(error.what(), "\n").front())};
    findings.push_back(finding);
    return;
  }

  // The list stands for whatever it will build. No driver is asked, as no toolkit has built it yet.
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
  } else if (!torchs_builder_takes(list)) {
    finding.message = concat({"torch's own builder rejects this ", kVariable,
                              " with \"Unknown CUDA arch\". Only guarded builds take it."});
    if (const std::string same = torch_arch_list(spec.images);
        spec.keywords.empty() && torchs_builder_takes(same)) {
      finding.fix = "Spell it as torch does:" + set_lines(kVariable, same);
    }
  }
  if (!finding.message.empty()) findings.push_back(finding);
}

}  // namespace torch_arch_guard::doctor
