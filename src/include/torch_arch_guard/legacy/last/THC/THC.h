// This shim replaces the main header of THC, torch's removed CUDA tensor library.
#pragma once

#include <THC/THCBlas.h>
#include <THC/THCGeneral.h>
