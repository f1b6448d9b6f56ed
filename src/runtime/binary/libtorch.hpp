#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/arch/arch.hpp"
#include "runtime/binary/library.hpp"

/// What a torch installation holds, read from its files.
namespace torch_arch_guard {

struct Libtorch {
  Release release;
  std::optional<Version> cuda;
  bool rocm = false;
  bool has_cuda_library = false;
  Images images;  ///< of ATen's own kernels; empty if they are absent or unreadable

  bool cpu_only() const { return !has_cuda_library && !rocm; }
};

/// torch's own objects come first on its link line, ahead of any static NVIDIA library, and nearly
/// all of them have one arch list. The commonest list among this many fatbins is therefore ATen's.
constexpr std::size_t kAtenSample = 16;
Images commonest(const std::vector<Images>& lists);

/// Where ATen's kernels are, most specific first: a split build has the second as well.
constexpr std::string_view kKernelLibraries[] = {"torch_cuda_cu", "torch_cuda", "caffe2_gpu",
                                                 "torch"};

/// What the text files of the torch in `root` say. Damage leaves fields empty.
Libtorch read_torch_versions(const std::string& root);
/// The CUDA libtorch among these files. Without a `root`, it is the directory above the library's.
std::optional<Libtorch> find_libtorch(const Strings& libraries, const LibraryFormat& format,
                                      const std::string& root);

/// The CUDA libtorch in this process, if any.
///
/// torch._C._cuda_getArchFlags() would be shorter, but calling it makes torch refuse CUDA in every
/// process forked afterwards.
std::optional<Libtorch> loaded_libtorch();
/// The version of the torch in this process, with or without CUDA.
Release loaded_torch_release();

}  // namespace torch_arch_guard
