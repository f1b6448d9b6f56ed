// This file chooses the archs of a build. It takes the requested list with the highest precedence,
// or else a default, and adjusts the result to what nvcc can build.

#include "common/arch_plan/plan.hpp"

#include <algorithm>

#include "common/arch_plan/check_torch.hpp"
#include "common/arch_plan/install_toolkit.hpp"
#include "common/arch_plan/requested_archs.hpp"
#include "common/arch_plan/review_gpus.hpp"
#include "common/arch_plan/spec.hpp"
#include "common/util/strings.hpp"
#include "runtime/arch/facts.hpp"

namespace torch_arch_guard {
namespace {

const char* how_to_drop_gpu(const Machine& machine) {
  return machine.from_files ? "leave that GPU out of the machine files"
                            : "hide that GPU with CUDA_VISIBLE_DEVICES";
}

bool is_plain(const Image& image) { return image.arch.suffix == Suffix::kNone; }

// Planner holds the state of one call to `make_plan`.
class Planner {
 public:
  Planner(const Machine& machine, const Toolkit& toolkit, const Libtorch* torch)
      : machine_(machine), toolkit_(toolkit), torch_(torch), gpus_(machine.capabilities()) {}

  Plan run(const Request& request) {
    read_minimum(request.min_arch);
    if (torch_ != nullptr) {
      plan_.notices = check_libtorch(request, machine_, *torch_);
      plan_.notices = followed_by(plan_.notices, check_same_cuda(machine_, toolkit_, *torch_));
    }
    if (const RequestedArchs* requested = winning_arch_list(request)) {
      add_requested(*requested);
      for (const RequestedArchs& other : request.requested_archs) {
        const bool is_overridden =
            other.rule == Rule::kEnvironment && requested->rule == Rule::kUser;
        if (is_overridden && !other.spec.empty())
          add_notice({requested->origin, " overrides ", other.origin});
      }
    } else if (!request.is_for_elsewhere || machine_.from_files || !add_projects_archs(request)) {
      add_default();
      if (gpus_.empty()) drop_below(request.inherited);
    }
    require_something_left();
    if (ptx_for_newest_) add_ptx_for_newest();
    respect_projects_archs(request);
    drop_sass_covered_by_family_sass();
    review_gpus(plan_, machine_, toolkit_, minimum_);
    return plan_;
  }

 private:
  void add_notice(Pieces pieces) { plan_.notices.push_back(concat(pieces)); }
  std::string nvcc() const { return "nvcc " + to_string(toolkit_.version); }

  void read_minimum(const std::string& text) {
    if (text.empty()) return;
    const std::optional<Arch> minimum = parse_capability(text);
    if (!minimum) {
      fail({"MIN_ARCH is ", quote(text), ", which is not a compute capability.\n",
            "Fix: give one, such as 7.5."});
    }
    minimum_ = *minimum;
  }

  // Returns whether `image` is below MIN_ARCH, and if so records it for a later notice.
  bool below_minimum(const Image& image) {
    if (image.arch.number < minimum_.number) insert(too_low_, image);
    return image.arch.number < minimum_.number;
  }

  void add(const Image& image) {
    if (!below_minimum(image)) insert(plan_.images, image);
  }

  void add_buildable(const Images& images) {
    for (const Image& image : images) {
      if (toolkit_.builds(image.arch)) add(image);
    }
  }

  [[noreturn]] void cannot_build(Arch arch, std::string_view source, std::string_view other) const {
    Strings known;
    for (const Arch buildable : toolkit_.archs) known.push_back(to_string(buildable));
    fail({nvcc(), " cannot build for ", to_string(arch), " (", source, "). It builds ",
          join(known, " "), ".\nFix: ", toolkit_to_install(arch), ", or ", other, "."});
  }

  // Adds the best code that the toolkit can build for `gpu`: SASS if possible, and otherwise PTX.
  void add_gpu(Arch gpu) {
    if (below_minimum({ImageKind::kSass, gpu})) return;
    std::optional<Image> image = toolkit_.nearest_image(ImageKind::kSass, gpu);
    if (!image) image = toolkit_.nearest_image(ImageKind::kPtx, gpu);
    if (!image) cannot_build(gpu, "a GPU here", how_to_drop_gpu(machine_));
    insert(plan_.images, *image);
    if (image->arch == gpu) return;
    add_notice({nvcc(), " does not know ", to_string(gpu), ", so that GPU gets ", to_string(*image),
                image->kind == ImageKind::kPtx ? ", which the driver compiles at first use" : ""});
  }

  template <typename Predicate>
  void add_toolkit_archs(Predicate wanted) {
    for (const Arch arch : toolkit_.archs) {
      if (wanted(arch)) add({ImageKind::kSass, arch});
    }
  }

  // Adds the toolkit's lowest arch and each X.0 arch, as CMake's "all-major" does.
  void add_major_archs() {
    add_toolkit_archs([&](Arch a) { return a == toolkit_.archs.front() || a.number % 10 == 0; });
  }

  void add_ptx_for_newest_major() {
    const auto newest = std::find_if(toolkit_.archs.rbegin(), toolkit_.archs.rend(),
                                     [](Arch arch) { return arch.number % 10 == 0; });
    if (newest != toolkit_.archs.rend()) add({ImageKind::kPtx, *newest});
  }

  // Adds the default archs: the machine's GPUs, or else libtorch's archs, or else nvcc's major
  // archs.
  void add_default() {
    ptx_for_newest_ = true;
    if (!gpus_.empty()) {
      for (const Arch gpu : gpus_) add_gpu(gpu);
      plan_.only_for_these_gpus = true;
      plan_.rule = Rule::kDetected;
      plan_.why = machine_.simulated ? "the simulated GPUs" : "the detected GPUs";
    } else if (torch_ != nullptr && !torch_->images.empty()) {
      add_buildable(only(torch_->images, ImageKind::kSass));
      plan_.rule = Rule::kLibtorch;
      plan_.why = "no GPU, so libtorch's archs";
    } else {
      add_major_archs();
      plan_.rule = Rule::kToolkit;
      plan_.why = "no GPU, so nvcc's major archs";
    }
  }

  void add_keyword(Keyword keyword, const RequestedArchs& requested) {
    switch (keyword) {
      case Keyword::kNative:
        add_default();
        // The PTX is added at this point so that it is for the newest of the default archs, even if
        // later entries of the requested arch list name newer archs.
        add_ptx_for_newest();
        if (gpus_.empty())
          add_notice({requested.origin, " asks for this machine's GPUs: ", plan_.why});
        break;
      case Keyword::kKeep:
        add_default();
        plan_.keeps = true;
        break;
      case Keyword::kAll:
        add_toolkit_archs([](Arch) { return true; });
        add_ptx_for_newest_major();
        break;
      case Keyword::kAllMajor:
        add_major_archs();
        add_ptx_for_newest_major();
        break;
      case Keyword::kCommon:
        add_toolkit_archs([](Arch a) { return facts_of(a).has(kCommon); });
        ptx_for_newest_ = true;
        break;
      case Keyword::kTorch:
        if (torch_ == nullptr || torch_->images.empty()) {
          fail({requested.origin, " asks for libtorch's archs, but no CUDA libtorch is in use.\n",
                "Fix: link TorchArchGuard::torch, or list the archs."});
        }
        add_buildable(torch_->images);
        break;
    }
  }

  // Drops the archs in an environment variable's list that this nvcc cannot build. Container images
  // export long lists, so such an arch matters only if a GPU needs it or nothing else is left.
  void drop_unbuildable(const Images& unbuildable, const RequestedArchs& requested) {
    for (const Arch gpu : gpus_) {
      if (!has_code_for(unbuildable, gpu) || has_code_for(plan_.images, gpu)) continue;
      add_gpu(gpu);
    }
    if (plan_.images.empty()) {
      cannot_build(unbuildable.back().arch, "from " + requested.origin,
                   "change or unset that variable");
    }
    add_notice({"dropped ", to_spec(unbuildable), " from ", requested.origin, ", which ", nvcc(),
                " cannot build"});
    const Images ptx = only(unbuildable, ImageKind::kPtx);
    if (!ptx.empty() && only(plan_.images, ImageKind::kPtx).empty()) ptx_for_newest_ = true;
  }

  void add_requested(const RequestedArchs& requested) {
    const Spec spec = parse_spec(requested.spec, requested.origin);
    for (const Keyword keyword : spec.keywords) add_keyword(keyword, requested);
    ptx_for_newest_ = ptx_for_newest_ || spec.ptx_for_newest;
    plan_.compiled_via = spec.compiled_via;
    Images unbuildable;
    for (const Image& image : spec.images) {
      if (below_minimum(image)) continue;
      const auto via = spec.compiled_via.find(image.arch);
      const bool bad_via = via != spec.compiled_via.end() && !toolkit_.builds(via->second);
      if (!bad_via && toolkit_.builds(image.arch)) {
        add(image);
      } else if (requested.rule == Rule::kEnvironment) {
        insert(unbuildable, image);
      } else {
        cannot_build(bad_via ? via->second : image.arch, "from " + requested.origin,
                     "take it out of the list");
      }
    }
    if (!unbuildable.empty()) drop_unbuildable(unbuildable, requested);
    plan_.rule = requested.rule;
    plan_.why = requested.origin;
  }

  // Adds the archs that an unmodified project would build by itself. Returns false if nvcc can
  // build none of them.
  bool add_projects_archs(const Request& request) {
    for (const Keyword keyword : request.inherited_keywords) add_keyword(keyword, {});
    add_buildable(request.inherited);
    if (plan_.images.empty()) return false;
    Images dropped;
    for (const Image& image : request.inherited) {
      if (!toolkit_.builds(image.arch)) insert(dropped, image);
    }
    plan_.rule = Rule::kProject;
    plan_.why = "the project's archs, as the wheel is for other machines";
    add_notice({"kept ", plan_.why});
    if (!dropped.empty())
      add_notice({"dropped ", to_spec(dropped), ", which ", nvcc(), " cannot build"});
    // The dropped PTX would also have run on every later GPU, so PTX for the lowest remaining arch
    // replaces it.
    const Images ptx = only(dropped, ImageKind::kPtx);
    if (!ptx.empty() && only(plan_.images, ImageKind::kPtx).empty()) {
      add({ImageKind::kPtx, plan_.images.front().arch.plain()});
    }
    return true;
  }

  // Drops from the Plan the archs below the lowest of `inherited`, the project's own archs. With no
  // GPU to support, nothing is gained by trying older archs than the project ever built for.
  void drop_below(const Images& inherited) {
    if (inherited.empty()) return;
    Images& images = plan_.images;
    const auto first = std::find_if(images.begin(), images.end(), [&](const Image& image) {
      return image.arch.number >= inherited.front().arch.number;
    });
    if (first != images.end()) images.erase(images.begin(), first);
  }

  // Adapts the Plan to an unmodified project's sources. The project keeps its own arch flags if it
  // patches how nvcc's flags are chosen, or builds only archs with a suffix, such as 9.0a. Also, if
  // the project builds 9.0a and nvcc can too, 9.0a replaces any 9.0 in the Plan.
  void respect_projects_archs(const Request& request) {
    if (!plan_.keeps && (request.steers_nvcc || is_arch_specific(request.inherited))) {
      plan_.keeps = true;
      plan_.why = request.steers_nvcc ? "it sets nvcc's flags in its own way"
                                      : "its sources need those exact archs";
    }
    for (const Image& own : only(request.inherited, ImageKind::kSass)) {
      if (is_plain(own) || !toolkit_.builds(own.arch)) continue;
      Images& images = plan_.images;
      const auto end = std::remove_if(images.begin(), images.end(), [&](const Image& image) {
        return image.arch == own.arch.plain();
      });
      if (end == images.end()) continue;
      images.erase(end, images.end());
      insert(images, own);
    }
  }

  void require_something_left() {
    const std::string minimum = to_string(minimum_);
    if (plan_.images.empty() && !too_low_.empty()) {
      fail({"the project needs compute capability ", minimum, " or higher (MIN_ARCH), which rules ",
            "out all of ", to_spec(too_low_), " (", plan_.why,
            ").\nFix: use a newer GPU, or build ", "for one with TORCH_CUDA_ARCH_LIST=", minimum,
            "."});
    }
    if (plan_.images.empty()) {
      fail({nvcc(), " builds none of these: ", plan_.why,
            ".\nFix: name the archs with TORCH_CUDA_ARCH_LIST."});
    }
    if (!too_low_.empty())
      add_notice({"dropped ", to_spec(too_low_), ", below MIN_ARCH ", minimum});
  }

  void add_ptx_for_newest() {
    ptx_for_newest_ = false;
    if (plan_.images.empty()) return;
    insert(plan_.images, {ImageKind::kPtx, plan_.images.back().arch.plain()});
  }

  // Drops plain SASS such as sm_100 if the plan has the family SASS sm_100f. nvcc rejects the two
  // together, and both run on the same GPUs.
  void drop_sass_covered_by_family_sass() {
    for (const Image& image : only(plan_.images, ImageKind::kSass)) {
      if (image.arch.suffix != Suffix::kFamily) continue;
      const Image twin = {ImageKind::kSass, image.arch.plain()};
      Images& images = plan_.images;
      images.erase(std::remove(images.begin(), images.end(), twin), images.end());
    }
  }

  const Machine& machine_;
  const Toolkit& toolkit_;
  const Libtorch* torch_;
  std::vector<Arch> gpus_;
  Arch minimum_;
  Images too_low_;
  bool ptx_for_newest_ = false;
  Plan plan_;
};

}  // namespace

bool is_arch_specific(const Images& images) {
  const Images sass = only(images, ImageKind::kSass);
  return !sass.empty() && std::none_of(sass.begin(), sass.end(), is_plain);
}

Plan make_plan(const Request& request, const Machine& machine, const Toolkit& toolkit,
               const Libtorch* torch) {
  return Planner(machine, toolkit, torch).run(request);
}

}  // namespace torch_arch_guard
