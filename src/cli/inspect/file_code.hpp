#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/contents.hpp"
#include "runtime/verdict/verdict.hpp"

/// From what was read of files to the values that the verdict takes. No I/O.
namespace torch_arch_guard {

/// Its fatbins with kernels, as ordinary or optional parts. After those come the parts that are
/// known to be essential: ATen's, and those that a true manifest requires, as the import would.
Code code_of(const Contents& file);
/// The fatbins of those first parts, in their order.
std::vector<const CodeUnit*> judged_units(const Contents& file);

/// Whether it is another project's library, which a package brings along.
bool is_carried(const Contents& file);
/// A package's own files speak for it. Carried ones do only where it has no others, and then those
/// with NVIDIA's general kernels speak for the rest.
Package package_of(std::string name, const std::vector<const Contents*>& files);

/// Empty unless this is the file with ATen's kernels.
std::optional<Libtorch> libtorch_in(const Contents& file);

/// The CUDA that built it; empty if nothing tells.
std::optional<Version> toolkit_of(const Contents& file);
/// The oldest driver, as a CUDA version, that loads the file's SASS; empty if nothing tells.
std::optional<Version> oldest_driver(const Contents& file);

}  // namespace torch_arch_guard
