// This file implements a fake libnvidia-ml.so.1, or nvml.dll, against NVIDIA's own nvml.h.
// settings.hpp lists the variables that control it.
#define NVML_LIB_EXPORT
#include <nvml.h>
#include <unistd.h>

#include <cstdio>

#include "settings.hpp"

struct nvmlDevice_st {
  std::size_t slot;
};

namespace {

nvmlDevice_st handles[16];
int users = 0;
pid_t owner = 0;

// As with the real library, a forked child must initialise NVML again.
bool ready(const char* call) {
  fake::log(call);
  return users > 0 && owner == getpid();
}

nvmlReturn_t give_text(const std::string& text, char* out, unsigned length) {
  if (text.size() >= length) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::snprintf(out, length, "%s", text.c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t give_handle(std::size_t slot, nvmlDevice_t* device) {
  if (slot >= fake::gpus().size()) return NVML_ERROR_NOT_FOUND;
  if (fake::gpus()[slot].major == 0) return NVML_ERROR_GPU_IS_LOST;
  handles[slot].slot = slot;
  *device = &handles[slot];
  return NVML_SUCCESS;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  fake::log(__func__);
  if (const int error = fake::number("FAKE_NVML_ERROR")) return static_cast<nvmlReturn_t>(error);
  if (users++ == 0) owner = getpid();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  --users;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned length) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  return give_text(fake::text("FAKE_DRIVER_VERSION"), version, length);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* deviceCount) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  *deviceCount = fake::gpus().size();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return ready(__func__) ? give_handle(index, device) : NVML_ERROR_UNINITIALIZED;
}

// "MIG-1" is an instance on the GPU in slot 1.
nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  return ready(__func__) ? give_handle(uuid[4] - '0', device) : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t migDevice,
                                                          nvmlDevice_t* device) {
  return ready(__func__) ? give_handle(migDevice->slot, device) : NVML_ERROR_UNINITIALIZED;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  return give_text(fake::gpus()[device->slot].name, name, length);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned length) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  return give_text(fake::gpus()[device->slot].uuid(), uuid, length);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  *major = fake::gpus()[device->slot].major;
  *minor = fake::gpus()[device->slot].minor;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  if (!ready(__func__)) return NVML_ERROR_UNINITIALIZED;
  const std::vector<std::string> free = fake::items("FAKE_FREE_MIB");
  memory->total = 8192ULL << 20U;
  memory->free =
      device->slot < free.size() ? std::stoull(free[device->slot]) << 20U : memory->total;
  memory->used = memory->total - memory->free;
  return NVML_SUCCESS;
}
