// This module knows nothing of TorchArchGuard, and compiles in a second. MODULE is its name.
#include <Python.h>

// This is one of the smallest of torch's headers that C++14 cannot compile.
#if __has_include(<c10/util/bit_cast.h>)
#include <c10/util/bit_cast.h>
#endif

#define PASTE(a, b) a##b
#define ENTRY_POINT(name) PASTE(PyInit_, name)

PyMODINIT_FUNC ENTRY_POINT(MODULE)() {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "module", nullptr, -1};
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "standard", __cplusplus / 100 % 100);
  return module;
}
