// This header serialises a manifest to JSON.

#pragma once

#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

/// Returns the JSON form of a manifest, which `manifest_from_json` reads back.
Json to_json(const Manifest& manifest);

}  // namespace torch_arch_guard
