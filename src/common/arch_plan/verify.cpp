#include "common/arch_plan/verify.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "common/arch_plan/device_link.hpp"
#include "runtime/arch/rules.hpp"

namespace torch_arch_guard {
namespace {

// Returns the SASS and PTX of `images`, without the LTO IR, which the driver does not load.
Images loadable(const Images& images) {
  Images kept = only(images, ImageKind::kSass);
  for (const Image& image : only(images, ImageKind::kPtx)) insert(kept, image);
  return kept;
}

// Returns the distinct arch lists of `fatbins`, with each device LTO input merged into its output.
// Under device LTO, the SASS and the PTX of one piece of code lie in different fatbins.
std::set<Images> with_lto_inputs_joined(const std::vector<Images>& fatbins) {
  const std::set<Images> all(fatbins.begin(), fatbins.end());
  std::set<Images> inputs;
  std::copy_if(all.begin(), all.end(), std::inserter(inputs, inputs.end()), has_lto_ir);
  std::set<Images> lists;
  for (const Images& fatbin : all) {
    const auto is_its_output = [&](const Images& one) { return could_be_linked_from(one, fatbin); };
    if (has_lto_ir(fatbin) && std::any_of(all.begin(), all.end(), is_its_output)) continue;
    lists.insert(loadable(with_ptx_of_inputs(fatbin, inputs)));
  }
  return lists;
}

// Returns whether `fatbin` could be the output of nvcc's device link, which keeps only SASS. All of
// its images must be in `all_planned`, the images that the manifest lists.
bool is_device_link_of(const Images& fatbin, const Images& all_planned) {
  return only(fatbin, ImageKind::kPtx).empty() &&
         std::includes(all_planned.begin(), all_planned.end(), fatbin.begin(), fatbin.end());
}

// Returns whether the module has relocatable device code. The fatbins are checked as well as the
// manifest, because the build cannot see a -dlto that a project passes by itself.
bool is_relocatable(const Manifest& manifest, const std::vector<Images>& fatbins) {
  return manifest.relocatable || std::any_of(fatbins.begin(), fatbins.end(), has_lto_ir);
}

// Returns whether `fatbin` supports every GPU that `promised` does. Code for further GPUs is
// allowed.
bool covers(const Images& fatbin, const Images& promised) {
  return std::all_of(promised.begin(), promised.end(), [&](const Image& image) {
    const Images candidates = image.kind == ImageKind::kPtx ? only(fatbin, image.kind) : fatbin;
    return outcome(candidates, image.arch.plain(), std::nullopt).runs();
  });
}

}  // namespace

std::optional<Json> read_manifest(Source& file, const Sections& sections) {
  constexpr std::uint64_t kLargest = 1U << 20U;
  for (const Section& section : sections) {
    if (section.role != SectionRole::kManifest) continue;
    const std::string_view bytes = file.peek(section.offset, std::min(section.size, kLargest));
    try {
      // MSVC's incremental linker may put zero bytes before the manifest.
      return Json::parse(string_at(trim(bytes, {"\0", 1}), 0));
    } catch (const Error& error) {
      fail({"has a damaged manifest: ", error.what()});
    }
  }
  return std::nullopt;
}

Manifest manifest_as_built(Manifest manifest, const std::vector<Images>& fatbins) {
  std::set<Images> lists = with_lto_inputs_joined(fatbins);
  lists.erase(Images());
  for (const Images& list : std::set<Images>(lists)) {
    if (const Images stub = only(list, ImageKind::kSass); stub != list) lists.erase(stub);
  }
  manifest.rule = Rule::kKeep;
  manifest.relocatable = is_relocatable(manifest, fatbins);
  if (manifest.is_unchecked_without_kernels() && !lists.empty()) manifest.policy = Policy::kError;
  manifest.cpu_only = manifest.cpu_only && lists.empty();
  manifest.images.clear();
  manifest.groups.clear();
  for (const Images& list : lists) {
    for (const Image& image : list) {
      insert(manifest.images, image);
      if (image.kind == ImageKind::kPtx) manifest.isa = image.isa;
    }
    const auto number = static_cast<long long>(manifest.groups.size()) + 1;
    if (lists.size() > 1) manifest.groups.push_back({"part" + decimal(number), list, true});
  }
  return manifest;
}

Strings manifest_differences(const Manifest& manifest, const std::vector<Images>& fatbins) {
  std::set<Images> planned;
  Images all_planned = manifest.images;
  if (!manifest.images.empty()) planned.insert(manifest.images);
  for (const Group& group : manifest.groups) {
    if (group.external || group.images.empty()) continue;
    planned.insert(group.images);
    for (const Image& image : group.images) insert(all_planned, image);
  }

  const bool relocatable = is_relocatable(manifest, fatbins);
  std::set<Images> found = with_lto_inputs_joined(fatbins);
  std::set<std::string> problems;
  for (const Images& fatbin : fatbins) {
    const Images images = loadable(fatbin);
    if (images.empty()) continue;
    found.insert(images);
    if (planned.count(images) > 0) {
      for (const Image& ptx : only(images, ImageKind::kPtx)) {
        if (ptx.isa == manifest.isa || manifest.prebuilt != Prebuilt::kNone) continue;
        problems.insert(concat({"its PTX is ISA ", to_string(ptx.isa), ", but the manifest says ",
                                to_string(manifest.isa)}));
      }
      continue;
    }
    const bool linked = relocatable && is_device_link_of(images, all_planned);
    const bool tolerated =
        manifest.prebuilt == Prebuilt::kNvidia ||
        (manifest.prebuilt == Prebuilt::kOther && covers(images, manifest.images));
    const bool link_stub = std::any_of(planned.begin(), planned.end(), [&](const Images& part) {
      // Under device LTO, an object file's own fatbin has only the PTX that the manifest lists.
      return images == only(part, ImageKind::kSass) ||
             (relocatable && images == only(part, ImageKind::kPtx));
    });
    if (linked || tolerated || link_stub) continue;
    problems.insert(
        concat({"a fatbin has ", to_spec(images), ", which the manifest does not list"}));
  }
  for (const Images& part : planned) {
    if (found.count(part) > 0) continue;
    if (manifest.rule == Rule::kKeep && part == manifest.images && planned.size() > 1) continue;
    // An arch list of the manifest may lack a matching fatbin in two cases. With relocatable code,
    // the linked fatbin has only the list's SASS. And the linker may have left out an unused static
    // library, with all of its fatbins.
    const bool sass_alone = found.count(only(part, ImageKind::kSass)) > 0;
    if (sass_alone ? relocatable : manifest.static_libraries) continue;
    problems.insert(
        concat({"the manifest lists ", to_spec(part), ", but no fatbin has exactly that"}));
  }
  return {problems.begin(), problems.end()};
}

}  // namespace torch_arch_guard
