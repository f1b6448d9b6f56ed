#include "inspect/file_verdict.hpp"

#include <algorithm>
#include <map>

#include "runtime/arch/releases.hpp"
#include "runtime/arch/rules.hpp"
#include "runtime/binary/libtorch.hpp"

namespace torch_arch_guard {
namespace {

bool is_libtorch_name(std::string_view path) {
  std::string_view name = path.substr(path.find_last_of("/\\") + 1);
  take_prefix(name, "lib");
  name = name.substr(0, name.find('.'));
  return std::count(std::begin(kKernelLibraries), std::end(kKernelLibraries), name) > 0;
}

// The commonest one: NVIDIA's libraries mix in a few cubins from other releases.
std::optional<Version> toolkit_of(const Contents& file) {
  if (file.manifest && file.manifest->nvcc) return file.manifest->nvcc.version();
  std::map<Version, std::size_t> counts;
  std::optional<Version> commonest;
  for (const CodeUnit& unit : file.units) {
    if (!unit.toolkit) continue;
    const std::size_t count = ++counts[*unit.toolkit];
    if (!commonest || count > counts[*commonest]) commonest = unit.toolkit;
  }
  return commonest;
}

class FileJudge {
 public:
  FileJudge(const Contents& file, Arch gpu, std::optional<Version> driver)
      : file_(file), gpu_(gpu), driver_(driver), toolkit_(toolkit_of(file)) {
    for (const CodeUnit& unit : file.units) {
      if (unit.placement != Placement::kLinkInput) continue;
      const Images images = unit.fatbin.images();
      link_inputs_.emplace(only(images, ImageKind::kSass), images);
    }
  }

  FileVerdict run() const {
    FileVerdict verdict;
    Outcome worst = {Fit::kNative};
    std::size_t jit = 0;
    std::size_t optional = 0;
    for (const CodeUnit& unit : file_.units) {
      if (!unit.has_kernels || unit.placement == Placement::kLinkInput) continue;
      const Images images = alternatives(unit);
      const Outcome result = outcome_of(images);
      if (result.fit != Fit::kNative && is_optional(images)) {
        ++optional;
        continue;
      }
      ++verdict.judged;
      jit += result.fit == Fit::kJit ? 1 : 0;
      if (!result.runs()) verdict.failing.push_back(&unit);
      // Among failures, the one with a remedy in the driver says the most.
      if (worst.runs() ? result.fit > worst.fit : !result.runs() && result.fit < worst.fit) {
        worst = result;
      }
    }
    conclude(verdict, worst, jit);
    if (optional > 0) {
      append(verdict.reason, {"; ", count(optional), " optional, and not built for this GPU"});
    }
    return verdict;
  }

 private:
  static std::string count(std::size_t n) { return decimal(static_cast<long long>(n)); }

  // Device linking drops PTX, but the driver can redo the link from the inputs kept beside it.
  Images alternatives(const CodeUnit& unit) const {
    Images images = unit.fatbin.images();
    if (const auto input = link_inputs_.find(images); input != link_inputs_.end()) {
      for (const Image& ptx : only(input->second, ImageKind::kPtx)) insert(images, ptx);
    }
    return images;
  }

  Outcome outcome_of(Images images) const {
    // An object with nothing but LTO IR is compiled later, for any arch that PTX could serve.
    if (images == only(images, ImageKind::kIntermediate)) {
      for (Image& image : images) image = {ImageKind::kPtx, image.arch};
    }
    return outcome(images, gpu_, driver_, toolkit_);
  }

  bool is_optional(const Images& images) const {
    if (!file_.manifest) return false;
    const std::vector<Images> required = file_.manifest->required();
    const std::vector<Group>& groups = file_.manifest->groups;
    return std::count(required.begin(), required.end(), images) == 0 &&
           std::any_of(groups.begin(), groups.end(), [&](const Group& group) {
             return group.optional && group.images == images;
           });
  }

  // The code of ATen's elementwise kernels, without which torch can do nothing at all.
  Images aten_images() const {
    if (!is_libtorch_name(file_.path)) return {};
    std::vector<Images> by_name;
    std::vector<Images> by_position;
    for (const CodeUnit& unit : file_.units) {
      if (unit.placement != Placement::kMain || !unit.has_kernels) continue;
      if (unit.has_aten_elementwise && by_name.size() < 16 * kAtenSample) {
        by_name.push_back(unit.fatbin.images());
      }
      if (by_position.size() < kAtenSample) by_position.push_back(unit.fatbin.images());
    }
    return commonest(by_name.empty() ? by_position : by_name);
  }

  void conclude(FileVerdict& verdict, Outcome worst, std::size_t jit) const {
    const std::string of_all = concat({" of ", count(verdict.judged), " fatbins"});
    if (verdict.judged == 0) {
      verdict.reason = file_.units.empty() ? "it holds no CUDA code" : "it requires no kernels";
      return;
    }
    verdict.reason = explain(worst, gpu_);
    verdict.certain = worst.fit != Fit::kDisputed;
    if (verdict.failing.empty()) {
      verdict.status = jit == 0 ? Status::kNative : Status::kJit;
      if (jit > 0 && jit < verdict.judged) append(verdict.reason, {" (", count(jit), of_all, ")"});
      return;
    }
    verdict.status = Status::kIncompatible;
    const Images aten = aten_images();
    if (!aten.empty() && !outcome_of(aten).runs()) {
      verdict.certain = outcome_of(aten).surely_fails();
      verdict.reason = concat(
          {"torch's own kernels have ", to_spec(aten), ": ", explain(outcome_of(aten), gpu_)});
    } else if (verdict.failing.size() == verdict.judged) {
      if (worst.blames_driver()) return;
      append(verdict.reason, {"; it has ", to_spec(all_images(verdict.failing))});
    } else {
      verdict.status = Status::kPartial;
      verdict.reason =
          concat({count(verdict.failing.size()), of_all,
                  worst.blames_driver() ? " cannot load: " : " lack code: ", verdict.reason});
    }
  }

  static Images all_images(const std::vector<const CodeUnit*>& units) {
    Images images;
    for (const CodeUnit* unit : units) {
      for (const FatbinEntry& entry : unit->fatbin.entries) insert(images, entry.image);
    }
    return images;
  }

  const Contents& file_;
  Arch gpu_;
  std::optional<Version> driver_;
  std::optional<Version> toolkit_;
  std::map<Images, Images> link_inputs_;  // by their SASS
};

}  // namespace

FileVerdict judge_file(const Contents& file, Arch gpu, std::optional<Version> driver) {
  return FileJudge(file, gpu, driver).run();
}

std::optional<Version> oldest_driver(const Contents& file) {
  const std::optional<Version> toolkit = toolkit_of(file);
  Version oldest;
  for (const CodeUnit& unit : file.units) {
    if (unit.placement != Placement::kMain || !unit.has_kernels) continue;
    const Images images = unit.fatbin.images();
    const Arch lowest = images.front().arch.plain();
    oldest = std::max(oldest, outcome(images, lowest, std::nullopt, toolkit).needs);
  }
  if (oldest.major == 0) return std::nullopt;
  return oldest;
}

}  // namespace torch_arch_guard
