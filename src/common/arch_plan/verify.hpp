// This header reads the manifest of a built module, and compares it with the module's fatbins.

#pragma once

#include <optional>
#include <vector>

#include "runtime/binary/section.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

/// Returns the JSON of the manifest in a file, or nothing if the file has no manifest. Throws Error
/// if the manifest is damaged.
std::optional<Json> read_manifest(Source& file, const Sections& sections);

/// Returns a message for each way in which a module's fatbins differ from its manifest.
///
/// A module that links prebuilt device code (`Manifest::prebuilt`) has fatbins that the manifest
/// does not list. With `kOther`, such a fatbin is accepted if it supports every GPU that the
/// manifest's archs do. NVIDIA's libraries choose among their fatbins at run time, so their fatbins
/// need no check. A fatbin's archs do not show who built it, so with `kNvidia` every unlisted
/// fatbin is accepted. For a stricter check, a caller can remove the fatbins of NVIDIA's libraries
/// and pass `kOther`.
Strings manifest_differences(const Manifest& manifest, const std::vector<Images>& fatbins);

/// Returns `manifest` with its archs replaced by those in `fatbins`, for a module whose project
/// chose the archs itself. It is unknown which fatbins are essential, so each distinct arch list
/// becomes an optional group, and the module is accepted on a GPU that any group supports.
Manifest manifest_as_built(Manifest manifest, const std::vector<Images>& fatbins);

}  // namespace torch_arch_guard
