#pragma once

/// Fixes for the driver, which a check, a log and a report may each arrive at.
namespace torch_arch_guard::doctor {

/// It follows a sentence that ends in a colon.
constexpr const char* kReadKernelLog = "\n  sudo dmesg | grep -i -e nvrm -e xid";

constexpr const char* kUpdateDriverOfWsl =
    "Install NVIDIA's newest driver on Windows, and none in Linux. Then, in Windows:\n"
    "  wsl --update\n"
    "  wsl --shutdown";

constexpr const char* kLoadUpdatedModule =
    "Load the updated module:\n"
    "  sudo reboot";

constexpr const char* kStartFabricManager =
    "Start one of the driver's version:\n"
    "  sudo systemctl start nvidia-fabricmanager";

}  // namespace torch_arch_guard::doctor
