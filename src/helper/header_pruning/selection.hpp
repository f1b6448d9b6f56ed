// This file is the core of header pruning: it selects which of torch's headers a source needs, and
// generates replacements for the umbrella headers (see umbrellas.hpp) that leave out the rest.
// launcher/pruned_headers.cpp calls it, and gives the generated headers to the compiler.
//
// Every kept file that is not torch's own counts as part of the source, wherever it was found. A
// header is kept if it:
// - declares a name that the source could look up;
// - defines a macro that the source mentions, or that a kept header tests; or
// - adds an operator or a specialisation to types that are kept.
//
// Everything that a kept header includes is kept too, except umbrella headers. A kept header that
// includes an umbrella header gets the generated replacement, and so counts as part of the source.
// The headers of other libraries are included in the same order as before.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "helper/header_pruning/unit.hpp"

namespace torch_arch_guard::pruning {

/// A ReadFile returns the text of a file. The text must outlive the TranslationUnit.
using ReadFile = std::function<std::string_view(const std::string& path)>;

/// Selection stores which files of a translation unit are kept, and the generated headers that
/// include only those files.
struct Selection {
  /// The text of each generated header, keyed by its name in `#include`. The map is empty if no
  /// umbrella header can be replaced.
  std::map<std::string, std::string> headers;
  /// Whether each file is kept, indexed by FileId. Empty if the source includes no umbrella header.
  std::vector<bool> kept;
};

/// Selects the headers that the translation unit's source needs, by the rules at the top of this
/// file.
Selection select_headers(const TranslationUnit& unit, const ReadFile& read);

}  // namespace torch_arch_guard::pruning
