// Without the standard headers that torch brings in, these are C's functions of int and double.
#include <torch/extension.h>

double unqualified_maths(float value) { return abs(value) + sizeof(exp(value)); }
