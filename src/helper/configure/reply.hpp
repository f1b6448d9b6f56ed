#pragma once

#include "helper/configure/build_settings.hpp"
#include "helper/configure/detection.hpp"

/// What the callers get back. Every field is always there, so they need no defaults.
namespace torch_arch_guard {

Json to_json(const Detection& detection);
Json to_json(const BuildSettings& settings);

/// JSON for Python, and for CMake a script that sets `reply_<field>`. There, a list of objects is
/// the list of its indices, and each member is `reply_<field>_<index>_<member>`. `reply_fields`
/// names them all.
std::string reply_text(const Json& reply, const Caller& caller);

}  // namespace torch_arch_guard
