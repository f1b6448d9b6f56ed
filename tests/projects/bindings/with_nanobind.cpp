#include <nanobind/nanobind.h>

NB_MODULE(with_nanobind, module) { module.attr("answer") = 42; }
