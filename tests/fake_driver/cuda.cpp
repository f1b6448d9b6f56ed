// This file implements a fake libcuda.so.1, or nvcuda.dll, against NVIDIA's own cuda.h.
// settings.hpp lists the variables that control it.
#include <cuda.h>

#include <algorithm>
#include <cstdio>

#include "settings.hpp"

namespace {

bool initialised = false;
std::vector<fake::Gpu> visible;  // cuInit fixes this list, as in the real library.

CUresult enter(const char* call, bool needs_init = true) {
  fake::log(call);
  if (const int error = fake::number("FAKE_CUDA_ERROR")) return static_cast<CUresult>(error);
  return needs_init && !initialised ? CUDA_ERROR_NOT_INITIALIZED : CUDA_SUCCESS;
}

std::vector<fake::Gpu> choose_visible() {
  std::vector<fake::Gpu> all = fake::gpus();
  if (fake::text("CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.major > b.major; });
  }
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return all;
  std::vector<fake::Gpu> chosen;
  for (const std::string& entry : fake::items("CUDA_VISIBLE_DEVICES")) {
    const std::size_t before = chosen.size();
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (entry == std::to_string(i) || entry == all[i].uuid()) chosen.push_back(all[i]);
    }
    if (chosen.size() == before) break;
  }
  return chosen;
}

}  // namespace

CUresult cuDriverGetVersion(int* driverVersion) {
  if (const CUresult error = enter(__func__, false)) return error;
  *driverVersion = fake::number("FAKE_CUDA_VERSION");
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  if (const CUresult error = enter(__func__, false)) return error;
  if (const int error = fake::number("FAKE_INIT_ERROR")) return static_cast<CUresult>(error);
  if (!initialised) visible = choose_visible();
  initialised = !visible.empty();
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int* count) {
  if (const CUresult error = enter(__func__)) return error;
  *count = static_cast<int>(visible.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  if (const CUresult error = enter(__func__)) return error;
  *device = ordinal;
  return static_cast<std::size_t>(ordinal) < visible.size() ? CUDA_SUCCESS
                                                            : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  if (const CUresult error = enter(__func__)) return error;
  std::snprintf(name, len, "%s", visible[dev].name.c_str());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  if (const CUresult error = enter(__func__)) return error;
  if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) {
    *pi = visible[dev].major;
  } else if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) {
    *pi = visible[dev].minor;
  } else {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

// cuda.h maps this name to its _v2 version, but real drivers export both.
#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice dev) {
  if (const CUresult error = enter(__func__)) return error;
  *uuid = {};
  uuid->bytes[0] = static_cast<char>(visible[dev].slot * 16);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice dev) {
  const CUresult result = cuDeviceGetUuid(uuid, dev);
  if (result == CUDA_SUCCESS && fake::number("FAKE_MIG") != 0) uuid->bytes[15] = 1;
  return result;
}
