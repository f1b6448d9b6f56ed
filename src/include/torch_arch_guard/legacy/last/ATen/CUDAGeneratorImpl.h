// This shim forwards a header that torch has moved to its new path.
#pragma once

#include <ATen/cuda/CUDAGeneratorImpl.h>
