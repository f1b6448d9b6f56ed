// This multi-phase module needs no GIL. From Python 3.15 on, it has only the new entry point.
#include <Python.h>

namespace {

int execute(PyObject* module) { return PyModule_AddIntConstant(module, "answer", 42); }

PyModuleDef_Slot slots[] = {
    {Py_mod_exec, reinterpret_cast<void*>(&execute)},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {},
};

}  // namespace

#if PY_VERSION_HEX >= 0x030F0000
PyABIInfo_VAR(abi);
PyMODEXPORT_FUNC PyModExport_slots() {
  static PySlot all[] = {PySlot_PTR_STATIC(Py_mod_abi, &abi),
                         PySlot_PTR_STATIC(Py_mod_slots, slots), PySlot_END};
  return all;
}
#else
PyMODINIT_FUNC PyInit_slots() {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "slots", nullptr, 0, nullptr, slots};
  return PyModuleDef_Init(&definition);
}
#endif
