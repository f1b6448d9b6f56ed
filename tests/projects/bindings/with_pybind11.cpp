// This is a minimal pybind11 module.
#include <pybind11/pybind11.h>

PYBIND11_MODULE(with_pybind11, module) { module.attr("answer") = 42; }
