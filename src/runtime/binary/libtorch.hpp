// This file reads a torch installation's version, CUDA version and device code from its files,
// without importing it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard {

/// Libtorch stores the version of a torch installation, its GPU backend and the archs of its
/// kernels.
struct Libtorch {
  Release release;
  std::optional<Version> cuda;
  bool rocm = false;
  bool has_cuda_library = false;
  Images images;  ///< the images of ATen's kernels; empty if absent or unreadable

  bool cpu_only() const { return !has_cuda_library && !rocm; }
};

/// This is how many fatbins to read from the start of libtorch. The most common arch list among
/// them is taken as ATen's. That works because torch's objects come first on its link line, ahead
/// of any static NVIDIA library, and nearly all of them have the same arch list.
constexpr std::size_t kAtenSample = 16;
/// Returns the list that occurs most often in `lists`, preferring the longer list in a tie.
Images most_common_images(const std::vector<Images>& lists);

/// These are the libraries that may hold ATen's CUDA kernels, in the order to try them. A split
/// build of torch has both of the first two, with the kernels in the first.
constexpr std::string_view kKernelLibraries[] = {"torch_cuda_cu", "torch_cuda", "caffe2_gpu",
                                                 "torch"};

/// Reads the versions of the torch in `root` from its text files. A missing or damaged file leaves
/// fields empty.
Libtorch read_torch_versions(const std::string& root);
/// Finds the CUDA build of libtorch among the paths in `libraries`, and reads it. `root` is torch's
/// directory; if empty, the parent of the library's directory is used.
std::optional<Libtorch> find_libtorch(const Strings& libraries, const LibraryFormat& format,
                                      const std::string& root);

/// Reads the CUDA build of libtorch that is loaded in this process, if any.
///
/// torch._C._cuda_getArchFlags() would be shorter, but calling it makes torch refuse CUDA in every
/// process forked afterwards.
std::optional<Libtorch> loaded_libtorch();
/// Returns the version of the torch that is loaded in this process, whether or not it has CUDA.
Release loaded_torch_release();

}  // namespace torch_arch_guard
