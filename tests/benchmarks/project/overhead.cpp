// This module lets bench_guard.py time an import, and the check that precedes a kernel launch.
#include <Python.h>

#include <chrono>

#ifdef GUARDED
#include <torch_arch_guard/check_device.hpp>
#endif

namespace {

// Returns the nanoseconds that the host code before a launch takes. The launch would need a GPU.
PyObject* before_launch(PyObject* /*self*/, PyObject* /*unused*/) {
  constexpr int kRounds = 50'000'000;
  static volatile int device = 0;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kRounds; ++i) {
    [[maybe_unused]] const int index = device;
#ifdef GUARDED
    torch_arch_guard::check_device(index);
#endif
  }
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return PyFloat_FromDouble(spent.count() / kRounds);
}

PyMethodDef methods[] = {{"before_launch", before_launch, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "overhead", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit_overhead() { return PyModule_Create(&definition); }
