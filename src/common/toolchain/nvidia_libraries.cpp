#include "common/toolchain/nvidia_libraries.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/util/directories.hpp"

namespace torch_arch_guard {

std::string_view cuda_family(std::string_view file_name) {
  static constexpr std::string_view kFamilies[] = {
      "cudart", "cublas", "cudnn",     "cufft", "curand", "cusolver",   "cusparse", "cupti",
      "cufile", "nccl",   "nvJitLink", "nvrtc", "nvjpeg", "nvToolsExt", "nvshmem"};
  if (!take_prefix(file_name, "lib") && !ends_with(file_name, ".dll")) return "";
  const auto* family = std::find_if(std::begin(kFamilies), std::end(kFamilies),
                                    [&](auto one) { return starts_with(file_name, one); });
  return family == std::end(kFamilies) ? "" : *family;
}

bool holds_general_kernels(std::string_view file_name) {
  const Pieces names = {"libcudnn_ops.", "libcudnn_ops_infer.", "libcudnn.so.7",      "libcublas.",
                        "libnccl.",      "cudnn_ops64_",        "cudnn_ops_infer64_", "cudnn64_7",
                        "cublas64_"};
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view start) { return starts_with(file_name, start); });
}

bool is_nvidia_static_library(std::string_view name) {
  for (const char* family :
       {"cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nccl", "npp", "nvcomp",
        "nvcv", "nvgraph", "nvimgcodec", "nvjpeg", "nvperf", "nvshmem", "nvtiff"}) {
    if (starts_with(name, family) && contains(name, "_static")) return true;
  }
  return false;
}

std::string_view library_for_symbol(std::string_view symbol) {
  static constexpr std::pair<std::string_view, std::string_view> kLibraries[] = {
      {"nccl", "libnccl"},         {"__nvJitLink", "libnvJitLink"}, {"nvJitLink", "libnvJitLink"},
      {"nvshmem", "libnvshmem"},   {"nvrtc", "libnvrtc"},           {"cublasLt", "libcublasLt"},
      {"cublas", "libcublas"},     {"cudnn", "libcudnn"},           {"cufft", "libcufft"},
      {"cuFile", "libcufile"},     {"cupti", "libcupti"},           {"curand", "libcurand"},
      {"cusolver", "libcusolver"}, {"cusparseLt", "libcusparseLt"}, {"cusparse", "libcusparse"},
      {"cuda", "libcudart"},       {"__cuda", "libcudart"},         {"iJIT_", "libmkl"}};
  // NVIDIA's symbols look like cudaMalloc. A name such as cuda_nms belongs to a project.
  if (starts_with(symbol, "cuda_")) return "";
  for (const auto& [start, library] : kLibraries) {
    if (starts_with(symbol, start)) return library;
  }
  return "";
}

std::optional<Version> cuda_of_directory(const std::string& directory) {
  // Only the full file name, such as libcudart.so.11.1.74, shows the minor version. Every CUDA 11
  // release has the soname libcudart.so.11.0.
  std::optional<Version> newest;
  for (const std::string& path : entries_of(directory, "libcudart.so.")) {
    const std::string name = name_of(path);
    const std::string_view version = after(name, ".so.");
    if (split(version, ".").size() >= 3) newest = std::max(newest, parse_version(version));
  }
  if (newest) return newest;
  const std::string real = real_path(directory);
  for (std::string_view part : split(real, "/")) {
    if (take_prefix(part, "cuda-") && contains(part, ".")) newest = parse_version(part);
  }
  return newest;
}

}  // namespace torch_arch_guard
