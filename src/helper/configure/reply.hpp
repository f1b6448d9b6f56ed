// This file formats the build helper's replies to CMake and the Python package. A reply always has
// all of its fields, so the code that reads it needs no default values.
#pragma once

#include "helper/configure/build_settings.hpp"
#include "helper/configure/detection.hpp"

namespace torch_arch_guard {

Json to_json(const Detection& detection);
Json to_json(const BuildSettings& settings);

/// Formats a reply as JSON for Python, or as a script for CMake. The script sets the variable
/// `reply_<field>` for each field, and lists the fields in `reply_fields`. An array of objects
/// becomes a list of indices, and each member is in `reply_<field>_<index>_<member>`.
std::string reply_text(const Json& reply, const Caller& caller);

}  // namespace torch_arch_guard
