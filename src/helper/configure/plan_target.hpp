#pragma once

#include "helper/configure/build_settings.hpp"

namespace torch_arch_guard {

/// `make_recipe` with its I/O: reads torch, the toolkit and linked files, and writes the sources.
Recipe plan_target(const TargetRequest& request);

/// A file that keeps its date causes no rebuild.
void write_if_changed(const std::string& path, std::string_view text);

}  // namespace torch_arch_guard
