// This file defines the Python module, which is empty. Loading it registers the ops with torch, and
// TorchArchGuard wraps this entry point with the check of the machine's GPUs.

#include <Python.h>

PyMODINIT_FUNC PyInit__ext() {  // NOLINT(bugprone-reserved-identifier): Python fixes the name.
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   "_ext",
                                   "Registers torch.ops.mmdet_ops.",
                                   -1,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  return PyModule_Create(&definition);
}
