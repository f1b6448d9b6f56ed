// This file checks that pruning keeps the standard headers that torch includes. Without them, the
// calls below would go to C's functions for int and double.
#include <torch/extension.h>

double unqualified_maths(float value) { return abs(value) + sizeof(exp(value)); }
