// This header converts the contents of files into the Code and Package values that a verdict is
// computed from. It does no I/O.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/inspect/contents.hpp"
#include "runtime/verdict/verdict.hpp"

namespace torch_arch_guard {

/// Returns the code of a file. Its first parts are the file's fatbins with kernels, each ordinary
/// or optional. They are followed by ATen's kernels, which are essential, and, if the manifest
/// matches the fatbins, by the parts that the guard would check on import.
Code code_of(const Contents& file);
/// Returns the file's fatbins that have kernels, except link inputs. They correspond, in order, to
/// the first parts of `code_of(file)`.
std::vector<const CodeUnit*> judged_units(const Contents& file);

/// Returns whether the file is a third-party library that a package bundles: a CUDA library of
/// NVIDIA's, or any file in a .libs directory.
bool is_bundled_library(const Contents& file);
/// Returns the Package for `files`. The package's own files determine its status. Bundled libraries
/// count only if it has no GPU code of its own, and then NVIDIA's libraries with general kernels,
/// if there are any, count in place of the other bundled libraries.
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
