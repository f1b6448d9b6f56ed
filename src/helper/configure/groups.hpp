#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Names the groups that have no name yet. Throws Error, with the fix, if they clash.
std::vector<SourceGroup> named_groups(std::vector<SourceGroup> groups, bool for_cmake);

/// TORCH_ARCH_GUARD_HAS_<GROUP>=1 for each that is built. Throws Error if one would lie.
Strings group_definitions(const std::vector<Group>& groups);

}  // namespace torch_arch_guard
