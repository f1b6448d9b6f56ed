// This header reads the variables with which a test controls the two fake driver libraries.
#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

/// The fake libraries read these environment variables at every call:
///   FAKE_GPUS            "GeForce GT 730:3.5,Broken:0.0", in PCI order; 0.0 cannot be read
///   FAKE_DRIVER_VERSION  the version that NVML reports, such as 472.12
///   FAKE_CUDA_VERSION    the version that libcuda reports, such as 11040
///   FAKE_NVML_ERROR      what nvmlInit returns
///   FAKE_CUDA_ERROR      what libcuda returns from everything; 34 is the toolkit's stub
///   FAKE_INIT_ERROR      what cuInit alone returns
///   FAKE_FREE_MIB        "100,8000": each GPU's free memory, of 8192 MiB
///   FAKE_DELAY_MS        how long the call that FAKE_SLOW_CALL names takes; by default nvmlInit_v2
///   FAKE_MIG             libcuda's devices are MIG instances
///   FAKE_LOG             a file that gets the name of every call
namespace fake {

struct Gpu {
  std::string name;
  int major = 0;
  int minor = 0;
  int slot = 0;

  std::string uuid() const {
    return "GPU-" + std::to_string(slot) + "0000000-0000-0000-0000-000000000000";
  }
};

inline std::string text(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

inline int number(const char* variable) { return std::stoi("0" + text(variable)); }

inline std::vector<std::string> items(const char* variable) {
  std::vector<std::string> result;
  std::istringstream list(text(variable));
  for (std::string item; std::getline(list, item, ',');) result.push_back(item);
  return result;
}

inline std::vector<Gpu> gpus() {
  std::vector<Gpu> result;
  for (const std::string& item : items("FAKE_GPUS")) {
    const std::size_t colon = item.rfind(':');
    result.push_back({item.substr(0, colon), std::stoi(item.substr(colon + 1)), item.back() - '0',
                      static_cast<int>(result.size())});
  }
  return result;
}

inline void log(const char* call) {
  std::ofstream(text("FAKE_LOG"), std::ios::app) << call << '\n';
  const std::string slow = text("FAKE_SLOW_CALL");
  if (call != (slow.empty() ? "nvmlInit_v2" : slow)) return;
  // The loop keeps a signal from ending the delay, since none would end a hang in the real driver.
  const auto end =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(number("FAKE_DELAY_MS"));
  while (std::chrono::steady_clock::now() < end) usleep(1000);
}

}  // namespace fake
