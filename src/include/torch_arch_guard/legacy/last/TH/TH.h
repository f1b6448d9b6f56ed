// This shim replaces the main header of TH, torch's removed CPU tensor library.
#pragma once

#include <TH/THBlas.h>
#include <TH/THGeneral.h>
