// This is a minimal nanobind module.
#include <nanobind/nanobind.h>

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it
NB_MODULE(with_nanobind, module) { module.attr("answer") = 42; }
