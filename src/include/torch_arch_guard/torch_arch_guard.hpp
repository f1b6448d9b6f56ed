#pragma once

// The whole C++ API.
#include "torch_arch_guard/check_device.hpp"
