#pragma once

#include <functional>
#include <string>

#include "cli/inspect/format.hpp"
#include "cli/inspect/limits.hpp"

namespace torch_arch_guard {

struct MemberVisitor {
  std::function<void(const std::string& name, Source& member)> visit;
  /// For a hard link of a tar archive to an earlier member; may be empty.
  std::function<void(const std::string& name, std::string_view target)> link;
  /// For a symbolic link, with its target as written; may be empty.
  std::function<void(const std::string& name, std::string_view target)> symlink;
  std::function<void(double fraction)> progress;  ///< may be empty
};

/// False only with a system's libarchive that was built without liblzma.
bool can_unpack_xz();

/// A member's name without empty and `.` components, so that `/a`, `./a` and `a` are one name.
std::string normal_member_name(std::string_view name);

/// Streams each member but the directories; a link is empty, and a lone compressed file has no
/// name. Nothing is written to disk, and of a zip only the bytes that are asked for are unpacked.
/// Throws Error or Abort if the container is damaged.
void for_each_member(Source& container, Format format, Budget& budget,
                     const MemberVisitor& visitor);

}  // namespace torch_arch_guard
