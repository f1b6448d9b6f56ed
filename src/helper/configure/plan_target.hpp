#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// `make_recipe` with its I/O: reads torch, the toolkit and linked files, and writes the sources.
BuildSettings plan_target(const TargetRequest& request);

}  // namespace torch_arch_guard
