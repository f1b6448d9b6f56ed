// This header converts the contents of files into the Code and Package values that a verdict is
// computed from. It does no I/O.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/contents.hpp"
#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// Returns the Code of a file. `Code::parts` starts with one Part for each fatbin that has kernels,
/// whose Need is kOrdinary or kOptional. For libtorch, an essential Part for ATen's kernels
/// follows. Last come the arch lists of the manifest, if the manifest matches the fatbins.
Code code_of(const Contents& file);
/// Returns the file's fatbins that have kernels, except the inputs of device links. They
/// correspond, in order, to the first elements of `code_of(file).parts`.
std::vector<const CodeUnit*> judged_units(const Contents& file);

/// Returns whether the file is a third-party library that a package bundles: a CUDA library of
/// NVIDIA's, or any file in a .libs directory.
bool is_bundled_library(const Contents& file);
/// Returns the Package for `files`. Normally only the package's own files determine its status. If
/// they have no GPU code, its bundled libraries do: those for which `holds_general_kernels` is true
/// if there are any, and otherwise all of them.
Package package_of(std::string name, const std::vector<const Contents*>& files);

/// Returns the archs and CUDA version of libtorch if `file` is the library with ATen's kernels, and
/// otherwise nothing.
std::optional<Libtorch> libtorch_in(const Contents& file);

/// Returns the CUDA version that built the file, or nothing if that is unknown.
std::optional<Version> toolkit_of(const Contents& file);
/// Returns the CUDA version of the oldest driver that can load the file's SASS, or nothing if that
/// is unknown.
std::optional<Version> oldest_driver(const Contents& file);

}  // namespace torch_arch_guard
