// This module exposes the guard's C++ API through Python's C API. The macro MODULE is its name.
#include <Python.h>

#include <torch_arch_guard/check_device.hpp>

#define PASTE(a, b) a##b
#define ENTRY_POINT(name) PASTE(PyInit_, name)
#define QUOTE(word) #word
#define NAME_OF(name) QUOTE(name)

#ifndef CPU_ONLY
extern "C" int launch();
#endif

namespace {

template <typename Action>
PyObject* translating_errors(Action action) {
  try {
    return action();
  } catch (const torch_arch_guard::ArchError& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
    return nullptr;
  }
}

int ordinal(PyObject* index) { return static_cast<int>(PyLong_AsLong(index)); }

PyObject* check_device(PyObject* /*self*/, PyObject* index) {
  return translating_errors([&] {
    torch_arch_guard::check_device(ordinal(index));
    return Py_BuildValue("");
  });
}

PyObject* runs_on_device(PyObject* /*self*/, PyObject* index) {
  return PyBool_FromLong(torch_arch_guard::runs_on_device(ordinal(index)) ? 1 : 0);
}

PyObject* group_runs(PyObject* /*self*/, PyObject* arguments) {
  const char* group = nullptr;
  int index = 0;
  if (PyArg_ParseTuple(arguments, "si", &group, &index) == 0) return nullptr;
  return translating_errors([&] {
    return PyBool_FromLong(torch_arch_guard::group_runs_on_device(group, index) ? 1 : 0);
  });
}

#ifndef CPU_ONLY
PyObject* launch_kernel(PyObject* /*self*/, PyObject* /*unused*/) {
  return PyLong_FromLong(launch());
}
#endif

PyMethodDef methods[] = {
    {"check_device", check_device, METH_O, nullptr},
    {"runs_on_device", runs_on_device, METH_O, nullptr},
    {"group_runs", group_runs, METH_VARARGS, nullptr},
#ifndef CPU_ONLY
    {"launch", launch_kernel, METH_NOARGS, nullptr},
#endif
    {},
};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, NAME_OF(MODULE), nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC ENTRY_POINT(MODULE)() {
  PyObject* module = PyModule_Create(&definition);
#ifdef TORCH_ARCH_GUARD_HAS_HOPPER
  PyModule_AddIntConstant(module, "has_hopper", 1);
#endif
  return module;
}
