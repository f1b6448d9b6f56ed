#pragma once

#include <functional>
#include <string>

#include "inspect/format.hpp"
#include "inspect/limits.hpp"

namespace torch_arch_guard {

struct MemberVisitor {
  std::function<void(const std::string& name, Source& member)> visit;
  std::function<void(double fraction)> progress;  ///< may be empty
};

/// Streams each regular file of a zip or a static archive. Nothing is written to disk, and bytes
/// that are not asked for are not unpacked. Throws Error or Abort if the container is damaged.
void for_each_member(Source& container, Format format, Budget& budget,
                     const MemberVisitor& visitor);

}  // namespace torch_arch_guard
