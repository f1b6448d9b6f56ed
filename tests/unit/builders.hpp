// This header has short functions that build archs, machines and manifests for the unit tests.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "common/arch_plan/spec.hpp"
#include "common/toolchain/toolkit.hpp"
#include "runtime/arch/releases.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/driver_version.hpp"
#include "runtime/machine/gpu_names.hpp"
#include "runtime/machine/probe.hpp"
#include "runtime/verdict/manifest.hpp"

namespace torch_arch_guard {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

inline Arch cc(std::string_view text) { return parse_arch(text).value_or(Arch{}); }
inline Version version(std::string_view text) { return parse_version(text).value_or(Version{}); }

inline Images images(std::string_view spec, std::string_view cuda = "") {
  Images result = parse_spec(spec, "test").images;
  for (Image& image : result) {
    if (image.kind == ImageKind::kPtx && !cuda.empty()) image.isa = isa_of(version(cuda));
  }
  return result;
}

inline Machine machine(std::string_view gpus, std::string_view driver = "") {
  Machine result;
  result.platform = Platform::kLinux;  // Messages must not depend on where the test runs.
  if (!driver.empty()) result.driver = parse_driver(driver, "test");
  if (gpus.empty()) return result;
  for (const auto& chips : find_gpus(gpus, "test")) {
    result.devices.push_back(chips.back());
    result.devices.back().index = static_cast<int>(result.devices.size()) - 1;
  }
  return result;
}

inline Machine on_windows(Machine result) {
  result.platform = Platform::kWindows;
  return result;
}

inline Libtorch libtorch(const std::string& release, std::string_view cuda, std::string_view spec) {
  return {{release}, version(cuda), false, true, images(spec, cuda)};
}

inline Toolkit toolkit(const std::string& release, std::string_view archs) {
  Toolkit result = {{version(release)}, "/cuda-" + release + "/bin/nvcc", {release}};
  for (const Image& image : images(archs)) result.archs.push_back(image.arch);
  return result;
}

inline Manifest built(std::string_view spec, const std::string& nvcc) {
  Manifest manifest;
  manifest.name = "nms_ext";
  manifest.nvcc = {nvcc};
  manifest.images = images(spec, nvcc);
  return manifest;
}

template <typename Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace torch_arch_guard
