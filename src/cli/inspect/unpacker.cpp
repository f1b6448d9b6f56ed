#include "cli/inspect/unpacker.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <new>
#include <utility>

#include "cli/inspect/container.hpp"
#include "cli/inspect/read_binary.hpp"
#include "cli/inspect/wheel_tags.hpp"
#include "common/util/directories.hpp"

namespace torch_arch_guard {
namespace {

// Past this, the remaining members would each fail with the same line.
constexpr std::uint64_t kSmallestUsefulBudget = 1U << 20U;
// A zip is read from its end. Going back in a stream unpacks all before it again.
constexpr std::uint64_t kLargestZipInMemory = 128U << 20U;

void require_shallow(int depth) {
  if (depth < kDeepestNesting) return;
  fail({"is refused: archives are nested deeper than the limit of ", decimal(kDeepestNesting)});
}

}  // namespace

void noting_failure(const std::string& path, std::vector<Unreadable>& list,
                    const std::function<void()>& action) {
  try {
    action();
  } catch (const std::bad_alloc&) {
    list.push_back({path, "needs more memory than there is"});
  } catch (const std::runtime_error& error) {
    list.push_back({path, error.what()});
  }
}

void Unpacker::read_named(const std::string& path) {
  noting_failure(path, inventory_.errors, [&] {
    read(file_, format_of_named(file_), {path, name_of(path), 0, nullptr, true});
  });
}

void Unpacker::read_met(const std::string& path, const std::string& name, ImageLayers* image) {
  read_met(file_, {path, name, 0, image});
}

void Unpacker::read_met(Source& file, const Place& place) {
  Format format = Format::kOther;
  noting_failure(place.path, inventory_.errors, [&] {
    const bool is_blob = contains(place.name, "blobs/sha");
    format = format_of_met(file, is_blob ? place.name : name_of(place.name));
  });
  const bool is_archive = format == Format::kZip || format == Format::kTar;
  const bool may_be_data = is_archive && !is_package_archive(place.name);
  if (may_be_data && place.depth == 0 && file.size() > kLargestArchiveInDirectory) {
    inventory_.unread.push_back(
        {place.path, "is an archive of over 2 GiB; name it to have it read"});
    return;
  }
  if (format == Format::kZip && ends_with(place.name, ".whl") &&
      !ends_with(place.name, "-none-any.whl")) {
    inventory_.wheels.push_back({place.path});
  }
  // Packages carry damaged archives for their tests.
  noting_failure(place.path, may_be_data ? inventory_.unread : inventory_.errors,
                 [&] { read(file, format, place); });
}

void Unpacker::read(Source& file, Format format, const Place& place) {
  if (format == Format::kOther) return;
  if (format == Format::kForeign || format == Format::kPacked) {
    inventory_.unread.push_back({place.path, why_unread(file), format == Format::kForeign});
  } else if (format == Format::kZip && file.is_stream() && file.size() <= kLargestZipInMemory) {
    MemorySource whole(file.read(0, file.size(), "the archive"));
    read_members(whole, format, place);
  } else if (format == Format::kZip || format == Format::kTar) {
    read_members(file, format, place);
  } else {
    Contents contents = format == Format::kArchive ? read_static_library(file, place)
                                                   : read_binary(file, format, options_, budget_);
    contents.path = place.path;
    const bool counts = !contents.units.empty() || contents.manifest;
    if (promised_python(place.path) || (options_.ties && (counts || place.is_named))) {
      contents.ties = read_ties(file, format, name_of(place.name));
    }
    if (counts || contents.ties) {
      (counts ? inventory_.files : inventory_.without_code).push_back(std::move(contents));
    }
  }
}

void Unpacker::read_members(Source& archive, Format format, const Place& place) {
  require_shallow(place.depth);
  const InventorySizes start = inventory_.sizes();
  ImageLayers image;
  MemberVisitor visitor;
  visitor.visit = [&](const std::string& name, Source& member) {
    if (name.empty()) {
      const std::string inner(without_compression(place.name));
      read(member, format_of_named(member), {place.path, inner, place.depth + 1});
      return;
    }
    const Place inner = {concat({place.path, "/", name}), name, place.depth + 1, &image};
    owners_.notice(inner.path);
    image.notice_member(name, member);
    if (is_plainly_text(name) && !contains(name, ".wh.")) return;
    if (place.image != nullptr && format == Format::kTar)
      place.image->notice_file(place.name, name);
    if (member.size() > 0) read_met(member, inner);
    budget_.require(kSmallestUsefulBudget);
  };
  // Installers link files from their caches, which a later layer may delete.
  std::map<std::string, std::size_t> places;
  std::size_t known = start.files;
  visitor.link = [&](const std::string& name, std::string_view target) {
    for (; known < inventory_.files.size(); ++known) places[inventory_.files[known].path] = known;
    const auto found = places.find(concat({place.path, "/", target}));
    if (found == places.end() || place.image == nullptr) return;
    Contents copy = inventory_.files[found->second];
    budget_.spend(kSmallestUsefulBudget + copy.units.size() * sizeof(CodeUnit) * 100);
    copy.path = concat({place.path, "/", name});
    inventory_.files.push_back(std::move(copy));
  };
  visitor.symlink = [&](const std::string& name, std::string_view target) {
    image.notice_symlink(name, target);
  };
  if (place.depth == 0 && options_.progress) {
    visitor.progress = [&](double fraction) { options_.progress(place.path, fraction); };
  }
  for_each_member(archive, format, budget_, visitor);
  image.apply(place.path, start, inventory_);
}

// It is one library, so its objects make one entry.
Contents Unpacker::read_static_library(Source& library, const Place& place) {
  require_shallow(place.depth);
  Contents whole;
  bool has_foreign = false;
  MemberVisitor visitor;
  visitor.visit = [&](const std::string& name, Source& member) {
    const Place inner = {concat({place.path, "/", name}), name, place.depth + 1};
    try {
      const Format format = member.size() == 0 ? Format::kOther : format_of_met(member, name);
      if (format == Format::kOther) return;
      if (format == Format::kForeign && std::exchange(has_foreign, true)) return;
      if (format > Format::kArchive) return read_met(member, inner);
      Contents part = format == Format::kArchive ? read_static_library(member, inner)
                                                 : read_binary(member, format, options_, budget_);
      std::move(part.units.begin(), part.units.end(), std::back_inserter(whole.units));
    } catch (const Error& error) {
      fail({"has a member ", quote(name), " that ", error.what()});
    }
  };
  for_each_member(library, Format::kArchive, budget_, visitor);
  return whole;
}

}  // namespace torch_arch_guard
