// Which archs: the winning wish, or the default, as far as nvcc can build it.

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
    if (const Wish* wish = winning_wish(request)) {
      add_wish(*wish);
      for (const Wish& other : request.wishes) {
        const bool lost = other.rule == Rule::kEnvironment && wish->rule == Rule::kUser;
        if (lost && !other.spec.empty()) notice({wish->origin, " overrides ", other.origin});
      }
    } else if (!request.is_for_elsewhere || machine_.from_files || !add_projects_archs(request)) {
      add_default();
      if (gpus_.empty()) drop_below(request.inherited);
    }
    require_something_left();
    if (ptx_for_newest_) add_ptx_for_newest();
    heed_inherited(request);
    drop_plain_twins_of_family_code();
    review_gpus(plan_, machine_, toolkit_, minimum_);
    return plan_;
  }

 private:
  void notice(Pieces pieces) { plan_.notices.push_back(concat(pieces)); }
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

  [[noreturn]] void cannot_build(Arch arch, std::string_view whose, std::string_view other) const {
    Strings known;
    for (const Arch buildable : toolkit_.archs) known.push_back(to_string(buildable));
    fail({nvcc(), " cannot build for ", to_string(arch), " (", whose, "). It builds ",
          join(known, " "), ".\nFix: ", toolkit_to_install(arch), ", or ", other, "."});
  }

  void add_gpu(Arch gpu) {
    if (below_minimum({ImageKind::kSass, gpu})) return;
    std::optional<Image> image = toolkit_.nearest_image(ImageKind::kSass, gpu);
    if (!image) image = toolkit_.nearest_image(ImageKind::kPtx, gpu);
    if (!image) cannot_build(gpu, "a GPU here", how_to_drop_gpu(machine_));
    insert(plan_.images, *image);
    if (image->arch == gpu) return;
    notice({nvcc(), " does not know ", to_string(gpu), ", so that GPU gets ", to_string(*image),
            image->kind == ImageKind::kPtx ? ", which the driver compiles at first use" : ""});
  }

  template <typename Predicate>
  void add_toolkit_archs(Predicate wanted) {
    for (const Arch arch : toolkit_.archs) {
      if (wanted(arch)) add({ImageKind::kSass, arch});
    }
  }

  // As CMake's "all-major": the lowest arch, and each X.0.
  void add_major_archs() {
    add_toolkit_archs([&](Arch a) { return a == toolkit_.archs.front() || a.number % 10 == 0; });
  }

  void add_ptx_for_newest_major() {
    const auto newest = std::find_if(toolkit_.archs.rbegin(), toolkit_.archs.rend(),
                                     [](Arch arch) { return arch.number % 10 == 0; });
    if (newest != toolkit_.archs.rend()) add({ImageKind::kPtx, *newest});
  }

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

  void add_keyword(Keyword keyword, const Wish& wish) {
    switch (keyword) {
      case Keyword::kNative:
        add_default();
        add_ptx_for_newest();  // of the GPUs, whatever else the list has
        if (gpus_.empty()) notice({wish.origin, " asks for this machine's GPUs: ", plan_.why});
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
          fail({wish.origin, " asks for libtorch's archs, but no CUDA libtorch is in use.\n",
                "Fix: link TorchArchGuard::torch, or list the archs."});
        }
        add_buildable(torch_->images);
        break;
    }
  }

  // Container images export long lists. What this nvcc lacks only matters if a GPU needs it.
  void drop_inherited(const Images& unbuildable, const Wish& wish) {
    for (const Arch gpu : gpus_) {
      if (!has_code_for(unbuildable, gpu) || has_code_for(plan_.images, gpu)) continue;
      add_gpu(gpu);
    }
    if (plan_.images.empty()) {
      cannot_build(unbuildable.back().arch, "from " + wish.origin, "change or unset that variable");
    }
    notice({"dropped ", to_spec(unbuildable), " from ", wish.origin, ", which ", nvcc(),
            " cannot build"});
    const Images ptx = only(unbuildable, ImageKind::kPtx);
    if (!ptx.empty() && only(plan_.images, ImageKind::kPtx).empty()) ptx_for_newest_ = true;
  }

  void add_wish(const Wish& wish) {
    const Spec spec = parse_spec(wish.spec, wish.origin);
    for (const Keyword keyword : spec.keywords) add_keyword(keyword, wish);
    ptx_for_newest_ = ptx_for_newest_ || spec.ptx_for_newest;
    plan_.compiled_via = spec.compiled_via;
    Images unbuildable;
    for (const Image& image : spec.images) {
      if (below_minimum(image)) continue;
      const auto via = spec.compiled_via.find(image.arch);
      const bool bad_via = via != spec.compiled_via.end() && !toolkit_.builds(via->second);
      if (!bad_via && toolkit_.builds(image.arch)) {
        add(image);
      } else if (wish.rule == Rule::kEnvironment) {
        insert(unbuildable, image);
      } else {
        cannot_build(bad_via ? via->second : image.arch, "from " + wish.origin,
                     "take it out of the list");
      }
    }
    if (!unbuildable.empty()) drop_inherited(unbuildable, wish);
    plan_.rule = wish.rule;
    plan_.why = wish.origin;
  }

  // Returns false if nvcc can build none of them.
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
    notice({"kept ", plan_.why});
    if (!dropped.empty())
      notice({"dropped ", to_spec(dropped), ", which ", nvcc(), " cannot build"});
    // PTX for a retired arch also ran on every later GPU.
    const Images ptx = only(dropped, ImageKind::kPtx);
    if (!ptx.empty() && only(plan_.images, ImageKind::kPtx).empty()) {
      add({ImageKind::kPtx, plan_.images.front().arch.plain()});
    }
    return true;
  }

  // With no GPU to serve, nothing is gained by trying archs that the project never built for.
  void drop_below(const Images& inherited) {
    if (inherited.empty()) return;
    Images& images = plan_.images;
    const auto first = std::find_if(images.begin(), images.end(), [&](const Image& image) {
      return image.arch.number >= inherited.front().arch.number;
    });
    if (first != images.end()) images.erase(images.begin(), first);
  }

  void heed_inherited(const Request& request) {
    if (!plan_.keeps && (request.steers_nvcc || is_arch_specific(request.inherited))) {
      plan_.keeps = true;
      plan_.why = request.steers_nvcc ? "it steers nvcc itself" : "its sources are for those alone";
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
    if (!too_low_.empty()) notice({"dropped ", to_spec(too_low_), ", below MIN_ARCH ", minimum});
  }

  void add_ptx_for_newest() {
    ptx_for_newest_ = false;
    if (plan_.images.empty()) return;
    insert(plan_.images, {ImageKind::kPtx, plan_.images.back().arch.plain()});
  }

  // nvcc rejects sm_100 beside sm_100f, and both run on the same GPUs.
  void drop_plain_twins_of_family_code() {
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
