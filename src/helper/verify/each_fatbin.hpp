// This file iterates over the fatbins in a binary, an object file or a static library.
#pragma once

#include <functional>
#include <string>

#include "runtime/binary/fatbin.hpp"

namespace torch_arch_guard {

/// A FatbinVisitor receives a fatbin and the file that holds it, and returns whether to continue.
using FatbinVisitor = std::function<bool(Source&, const Fatbin&)>;

/// Calls `visit` for each fatbin of a binary, or of an archive's members, until it returns false. A
/// file of any other kind has no fatbins. Throws Error if the file is missing or damaged, or is a
/// thin archive.
void each_fatbin(const std::string& path, const FatbinVisitor& visit);

}  // namespace torch_arch_guard
