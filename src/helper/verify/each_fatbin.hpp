#pragma once

#include <functional>
#include <string>

#include "runtime/binary/fatbin.hpp"

namespace torch_arch_guard {

using FatbinVisitor = std::function<bool(Source&, const Fatbin&)>;

/// Visits the fatbins of a binary, or of an archive's members, until `visit` returns false. Other
/// kinds of file have none. Throws Error if the file is missing, damaged or a thin archive.
void each_fatbin(const std::string& path, const FatbinVisitor& visit);

}  // namespace torch_arch_guard
