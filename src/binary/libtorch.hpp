#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/arch.hpp"
#include "binary/library.hpp"

/// What a torch installation holds, read from its files.
namespace torch_arch_guard {

struct Libtorch {
  std::string version;  ///< "2.5.1+cu118"; empty if unknown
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

/// Whether a file of this name holds ATen's kernels in some build of torch.
bool is_libtorch_name(std::string_view path);

/// `root` is the folder that holds torch's `include`, and `folder` the one with its libraries.
/// Damage leaves fields empty.
Libtorch read_libtorch(const std::string& root, const std::string& folder,
                       const LibraryFormat& format);

/// The torch in `root`, for whichever platform. Inline, to keep the other's reader out of a module.
inline Libtorch read_libtorch(const std::string& root) {
  // conda for Windows keeps the DLLs with those of the whole environment.
  for (const char* folder : {"/lib", "/../../../Library/bin"}) {
    if (os::exists(root + folder + "/c10.dll") && !os::exists(root + "/lib/libc10.so")) {
      return read_libtorch(root, root + folder, library_format(Platform::kWindows));
    }
  }
  return read_libtorch(root, root + "/lib", library_format(Platform::kLinux));
}

/// The CUDA libtorch in this process, if any.
///
/// torch._C._cuda_getArchFlags() would be shorter, but calling it makes torch refuse CUDA in every
/// process forked afterwards.
std::optional<Libtorch> loaded_libtorch();

}  // namespace torch_arch_guard
