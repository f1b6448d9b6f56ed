// This file includes the whole public C++ API of TorchArchGuard.
#pragma once

#include "torch_arch_guard/check_device.hpp"
