#pragma once

#include <optional>
#include <vector>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

/// The manifest in a file, as it was written. Throws Error if it is damaged.
std::optional<Json> read_manifest(Source& file, const Sections& sections);

/// How the fatbins that a module registers differ from its manifest; empty if they agree.
///
/// A module that links prebuilt device code (`Manifest::prebuilt`) has fatbins that no plan made.
/// Those pass if they serve the planned GPUs. NVIDIA's libraries choose among theirs at run time,
/// so theirs always pass. Archs do not tell whose a fatbin is, so under `kNvidia` all do: a caller
/// that has those libraries takes their fatbins out, and asks under `kOther`.
Strings differences(const Manifest& manifest, const std::vector<Images>& fatbins);

/// The manifest of a file whose archs the project chose. Nothing says which of its fatbins it can
/// do without, so each list is an optional group, and the module needs only their union to serve.
Manifest as_built(Manifest manifest, const std::vector<Images>& fatbins);

}  // namespace torch_arch_guard
