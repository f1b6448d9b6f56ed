// This file names and validates source groups, and makes the macros that say which are built.
#pragma once

#include "helper/configure/request.hpp"

namespace torch_arch_guard {

/// Returns the groups, after naming each unnamed group for its first file. Throws Error, with the
/// fix, if a name is invalid or used twice, or if a source is in two groups.
std::vector<SourceGroup> assign_group_names(std::vector<SourceGroup> groups, bool for_cmake);

/// Returns the definition TORCH_ARCH_GUARD_HAS_<GROUP>=1 for each group that is built. Throws Error
/// if two groups would share a macro although only one of them is built.
Strings group_definitions(const std::vector<Group>& groups);

}  // namespace torch_arch_guard
