// This header iterates over the members of zip, tar and static archives, without extracting them to
// disk.

#pragma once

#include <functional>
#include <string>

#include "cli/inspect/format.hpp"
#include "cli/inspect/limits.hpp"

namespace torch_arch_guard {

/// MemberVisitor stores the callbacks that `for_each_member` calls. All but `visit` may be empty.
struct MemberVisitor {
  std::function<void(const std::string& name, Source& member)> visit;
  /// This is called for a hard link in a tar archive. `target` is the name of an earlier member.
  std::function<void(const std::string& name, std::string_view target)> link;
  /// This is called for a symbolic link, with its target as the archive stores it.
  std::function<void(const std::string& name, std::string_view target)> symlink;
  /// Called with the fraction of the archive that has been read.
  std::function<void(double fraction)> progress;
};

/// Returns whether xz files can be read. They cannot if the system's libarchive was built without
/// liblzma.
bool can_unpack_xz();

/// Returns a member's name without empty and `.` components, so that `/a`, `./a` and `a` are equal.
std::string normal_member_name(std::string_view name);

/// Calls `visitor` for each member of an archive, except directories. A link is passed as an empty
/// member, and the content of a single compressed file as a member with an empty name. Nothing is
/// written to disk, and in a zip only the bytes that the visitor reads are unpacked. Throws Error
/// or Abort if the archive is damaged.
void for_each_member(Source& container, Format format, Budget& budget,
                     const MemberVisitor& visitor);

}  // namespace torch_arch_guard
