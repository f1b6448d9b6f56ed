#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"

/// Recognises the variables and options by which a project lets its user choose for or against GPU
/// code, such as FORCE_CUDA.
namespace torch_arch_guard {

/// What a switch asks for when it is on.
enum class SwitchKind : std::uint8_t {
  kNone,
  kGpuCode,      ///< WITH_CUDA
  kLikeGpuCode,  ///< USE_GPU, BUILD_CUDA_EXT: heeded when it is off, but never turned on
  kCpuOnly,      ///< NO_CUDA, DONT_USE_CUDA, CPU_ONLY
  kBuild,        ///< MAMBA_FORCE_BUILD: a build in place of a download
};

SwitchKind kind_of_switch(std::string_view name);

/// Returns the variables among `names` that may explain why a project has built no extension at
/// all. MMCV_WITH_OPS always may, whereas a negative switch such as SKIP_EXT may only if it is set.
Strings switches_for_extensions(const Strings& names);

struct Setting {
  std::string name;
  std::string value;
};

/// The settings on a build tool's command line: `-DWITH_CUDA:BOOL=OFF`, or `--cpu-only`.
std::vector<Setting> settings_in(const Strings& argv);

/// The name of the first setting that asks for a build without GPU code; empty if none does.
std::string switch_for_cpu(const std::vector<Setting>& settings);

}  // namespace torch_arch_guard
