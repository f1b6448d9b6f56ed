// This header contains the fixes for driver problems that the checks, the known errors and the
// diagnosis of pasted reports share.
#pragma once

namespace torch_arch_guard::doctor {

/// This command shows the driver's messages in the kernel log. Put it after a sentence that ends in
/// a colon.
constexpr const char* kReadKernelLog = "\n  sudo dmesg | grep -i -e nvrm -e xid";

constexpr const char* kUpdateWslDriver =
    "Install NVIDIA's newest driver on Windows, and none in Linux. Then, in Windows:\n"
    "  wsl --update\n"
    "  wsl --shutdown";

constexpr const char* kLoadUpdatedModule =
    "Load the updated module:\n"
    "  sudo reboot";

constexpr const char* kStartFabricManager =
    "Start a fabric manager of the same version as the driver:\n"
    "  sudo systemctl start nvidia-fabricmanager";

}  // namespace torch_arch_guard::doctor
