// Which of a build's archs is at fault, and who chose it.

#include <algorithm>

#include "cli/doctor/checks/arch_list_fixes.hpp"
#include "cli/doctor/logs/readers.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/util/shell_commands.hpp"
#include "common/util/strings.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard::logs {
namespace {

constexpr const char* kList = doctor::kArchListVariable;

// As it is spelled there: "compute_1.", "9.0+PTX" or "sm_89".
std::string named_arch(const Hit& hit) {
  for (const char* marker : {"architecture", "CUDA arch", "Value", ".target", "SM version"}) {
    std::string word = word_after(message_of(hit), marker);
    if (!word.empty()) return word;
  }
  return "";
}

std::optional<Arch> arch_in(std::string_view word) {
  take_suffix(word, "+PTX");
  if (!take_prefix(word, "compute_")) take_prefix(word, "sm_");
  return parse_arch(word);
}

Images listed_archs(const doctor::Environment& env) {
  try {
    return parse_spec(env.tools.arch_list, kList).images;
  } catch (const Error&) {
    return {};
  }
}

bool has_arch(const Images& images, Arch arch) {
  return std::any_of(images.begin(), images.end(),
                     [&](const Image& image) { return image.arch == arch; });
}

// Keeps those of the list that pass, or else names the GPUs.
template <typename Test>
std::string shorten_list(const doctor::Environment& env, Test stays) {
  Images kept;
  for (const Image& image : listed_archs(env)) {
    if (stays(image.arch)) insert(kept, image);
  }
  if (kept.empty()) return doctor::drop_arch_list();
  return "Leave them out, and build again:" +
         set_lines(kList, torch_arch_list(kept), env.machine.platform);
}

Finding projects_flags(const Case& at_hand, const std::string& which) {
  return cause(Id::kBuildArchs,
               concat({"The project itself asks for ", which,
                       ", and its own -gencode flags override ", kList, "."}),
               new_archs(at_hand, "run replaces its archs with your GPU's:"));
}

}  // namespace

bool names_misspelled_list(const Case& at_hand) {
  std::string_view word = after(at_hand.hit.line, "arch (");
  word = word.substr(0, word.find(')'));
  take_suffix(word, "+PTX");
  const std::optional<Arch> arch = parse_arch(word);
  return contains(at_hand.hit.line, "arch (") && (!arch || to_string(*arch) != word);
}

bool names_malformed_arch(const Case& at_hand) {
  const std::string word = named_arch(at_hand.hit);
  if (!starts_with(word, "compute_") && !starts_with(word, "sm_")) return false;
  const std::optional<Arch> arch = arch_in(word);
  if (!arch || contains(word, ".")) return true;
  // 12.0 that has lost its first digit.
  const std::vector<Arch> gpus = at_hand.env.machine.capabilities();
  return arch->generation() == 2 && !gpus.empty() && gpus.back().generation() == 12;
}

bool names_this_gpu(const Case& at_hand) {
  const std::optional<Arch> arch = arch_in(named_arch(at_hand.hit));
  const std::vector<Arch> gpus = at_hand.env.machine.capabilities();
  return arch && std::count(gpus.begin(), gpus.end(), arch->plain()) > 0;
}

std::optional<Finding> malformed_arch(const Case& at_hand) {
  const std::string word = named_arch(at_hand.hit);
  if (ends_with(word, "_native") || ends_with(word, "_all")) {
    return cause(
        Id::kBuildArchs, concat({"This CMake or nvcc is too old for the arch ", quote(word), "."}),
        filled_in("Name the arch by its number, or update CMake:{install:cmake>=3.24}", at_hand));
  }
  const bool is_unnamed = innermost_package(at_hand.log).empty();
  return cause(
      Id::kBuildArchs,
      concat({"The arch ", quote(word),
              " is malformed. The package that wrote it misreads compute capabilities of 10.0 and "
              "more, or found none."}),
      filled_in(is_unnamed ? "Update the package that started the build.{with run: Or let run "
                             "replace its archs:}"
                           : "Update it:{upgrade}{with run:\nOr let run replace its archs:}",
                at_hand));
}

std::optional<Finding> unknown_arch(const Case& at_hand) {
  const doctor::Environment& env = at_hand.env;
  const std::optional<Arch> arch = arch_in(named_arch(at_hand.hit));
  if (!arch) return std::nullopt;
  const bool by_torch = contains(lowercase(at_hand.hit.line), "unknown cuda arch");
  const std::string tool = by_torch ? "this torch's builder" : "that nvcc";
  const std::optional<Toolkit>& toolkit = env.tools.toolkit;
  const Libtorch* torch = env.cuda_torch();
  Arch newest;  // of torch's machine code that runs there
  for (const Image& image : torch != nullptr ? only(torch->images, ImageKind::kSass) : Images()) {
    if (arch_matches(image, *arch)) newest = std::max(newest, image.arch.plain());
  }
  if (names_this_gpu(at_hand)) {
    if (by_torch && Arch() < newest && newest < *arch) {
      return cause(
          Id::kBuildArchs,
          concat({"This torch's builder is older than ", to_string(*arch), ", on which code for ",
                  to_string(newest), " runs too."}),
          "Build for that:" + set_lines(kList, to_string(newest) + "+PTX", env.machine.platform));
    }
    if (by_torch)
      return cause(Id::kTorchNoCode,
                   concat({"This torch is older than the GPU, ", to_string(*arch), "."}),
                   install_torch(env));
    const bool here_knows = toolkit && toolkit->builds(*arch) && !env.is_hearsay;
    return cause(
        Id::kNvccNoArch,
        concat({"The build used an nvcc that cannot build for ", to_string(*arch),
                here_knows ? ", and not the one that this shell has." : "."}),
        here_knows ? filled_in("{with run:run chooses the right one:}{without run:Set CUDA_HOME to "
                               "this shell's toolkit, and build from a clean directory.}",
                               at_hand)
        : torch != nullptr && torch->cuda && may_build(*torch->cuda, *arch)
            ? filled_in("{toolkit}", at_hand)
            : "To build extensions, " + toolkit_to_install(*arch, env.machine.platform) + ".");
  }
  if (has_arch(listed_archs(env), *arch)) {
    const bool is_too_new = !(*arch < Arch{cuda_releases().back().lowest_arch});
    const auto stays = [&](Arch one) {
      return (is_too_new ? one < *arch : *arch < one) && (!toolkit || toolkit->builds(one));
    };
    return cause(Id::kArchList,
                 concat({kList, " has ", to_string(*arch), ", which ", tool, " does not know."}),
                 shorten_list(env, stays), {"it is " + quote(env.tools.arch_list)});
  }
  if (env.machine.devices.empty()) {
    return cause(Id::kBuildArchs,
                 concat({"The build asks for ", to_string(*arch), ", which takes ",
                         toolkits_for(*arch), "."}),
                 filled_in("If that is your GPU's arch, install such a toolkit and a torch for "
                           "it.{with run: Else let run replace the archs:}",
                           at_hand));
  }
  if (by_torch) {
    return cause(Id::kBuildArchs,
                 concat({"The project or its script puts ", to_string(*arch), " in ", kList,
                         ", which ", tool, " does not know."}),
                 new_archs(at_hand, "run replaces that list with your GPU's arch:"));
  }
  return projects_flags(at_hand, concat({to_string(*arch), ", which ", tool, " does not know"}));
}

std::optional<Finding> arch_lacks_feature(const Case& at_hand) {
  const doctor::Environment& env = at_hand.env;
  const std::string text = message_of(at_hand.hit);
  const std::vector<Arch> gpus = env.machine.capabilities();
  const std::optional<Arch> needed = arch_in(word_after(text, "requires .target"));
  const std::optional<Arch> refused = arch_in(word_after(text, "supported on .target"));
  if (needed && !gpus.empty() && gpus.back() < needed->plain()) {
    return cause(Id::kBuildArchs,
                 concat({"These sources need compute capability ", to_string(*needed),
                         ", and the GPU has ", to_string(gpus.back()), "."}),
                 "No build can help. Use a newer GPU, or turn that part of the project off.");
  }
  std::set<Arch> built = at_hand.log.gencodes;
  const Images listed = listed_archs(env);
  for (const Image& image : built.empty() ? listed : Images()) built.insert(image.arch);
  const bool is_own = refused && std::count(gpus.begin(), gpus.end(), refused->plain()) > 0;
  if (contains(text, "without '.sync'") || is_own) {
    const Arch arch = refused.value_or(Arch{70});
    const bool may_lack_suffix = is_own && arch.suffix == Suffix::kNone &&
                                 (arch.number == 90 || !contains(text, "wgmma")) &&
                                 arch.number >= 90;
    if (may_lack_suffix) {
      const Images specific = {{ImageKind::kSass, {arch.number, Suffix::kSpecific}}};
      return cause(
          Id::kBuildArchs,
          concat({"These sources use instructions that plain ", to_string(arch), " lacks."}),
          "Build the GPU's specific code. If that fails too, they are for another GPU:" +
              run_again(at_hand, specific));
    }
    return cause(
        Id::kBuildSources,
        concat({"These sources use instructions that ", to_string(arch), " does not have."}),
        contains(text, "sync")
            ? kUseSyncForms
            : "They are for another GPU. Update the project, or turn that part of it off.");
  }
  // Without a GPU to go by, Volta is where most such features begin.
  const Arch floor = needed ? needed->plain() : gpus.empty() ? Arch{70} : gpus.front();
  const auto stays = [&](Arch one) { return refused ? one != *refused : !(one < floor); };
  Images culprits;
  for (const Arch one : built) {
    if (!stays(one)) insert(culprits, {ImageKind::kSass, one});
  }
  if (culprits.empty() && refused) insert(culprits, {ImageKind::kSass, *refused});
  if (culprits.empty()) {
    if (!built.empty() && !gpus.empty() && gpus.front() < Arch{80}) {
      return cause(
          Id::kBuildArchs,
          concat({"These sources need a newer GPU than ", to_string(gpus.front()),
                  ", or a newer toolkit."}),
          "Use a newer GPU, an older release of the project, or turn that part of it off.");
    }
    return std::nullopt;
  }
  const std::string which = to_spec(culprits) + ", for which these sources do not compile";
  if (!has_arch(listed, culprits.front().arch)) return projects_flags(at_hand, which);
  return cause(Id::kArchList, concat({kList, " has ", which, "."}), shorten_list(env, stays),
               {"it is " + quote(env.tools.arch_list)});
}

std::optional<Finding> no_gpu_to_build_for(const Case& at_hand) {
  Images archs;
  for (const Arch gpu : at_hand.env.machine.capabilities()) insert(archs, {ImageKind::kSass, gpu});
  return cause(Id::kBuildArchs,
               concat({"The build saw no GPU, as in Docker or on a login node, and ", kList,
                       " named none."}),
               archs.empty()
                   ? filled_in("{with run:run builds for all that torch serves, or for its "
                               "--arch:}{without run:Name the archs in TORCH_CUDA_ARCH_LIST.}",
                               at_hand)
                   : "Name the archs:" + run_again(at_hand, archs));
}

}  // namespace torch_arch_guard::logs
