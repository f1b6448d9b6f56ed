// This file checks that pruning left a source's code unchanged, by comparing the preprocessor's
// output with full and with pruned headers. It does no I/O.
#pragma once

#include "helper/header_pruning/selection.hpp"

namespace torch_arch_guard::pruning {

/// Returns whether every kept file has the same code in `pruned` as in `full`, and the headers of
/// libraries other than torch come in the same order. `pruned` is the same source, preprocessed
/// with the generated headers. This catches what the selection's token scan cannot see, such as a
/// macro whose name is pasted together with ##.
bool has_same_code(const TranslationUnit& full, const Selection& selection,
                   const TranslationUnit& pruned);

}  // namespace torch_arch_guard::pruning
