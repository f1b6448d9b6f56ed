#pragma once

#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

/// The inverse of `manifest_from_json`.
Json to_json(const Manifest& manifest);

}  // namespace torch_arch_guard
