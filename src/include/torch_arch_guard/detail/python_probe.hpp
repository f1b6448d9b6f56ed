// This file lets an import share one GPU probe with the other modules in the process, and wait for
// it without holding the GIL.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "torch_arch_guard/detail/bridge.hpp"
#include "torch_arch_guard/detail/python_api.hpp"

#if defined(__ELF__) && !defined(Py_LIMITED_API)
// The reference is weak because only Python 3.11 and older have this variable. The stable ABI does
// not include it.
extern "C" __attribute__((weak, visibility("default")))
const char* torch_arch_guard_package_context __asm__("_Py_PackageContext");
#endif

namespace torch_arch_guard {
namespace detail {

namespace {
// KeptModuleName saves the full name of the module being imported, and restores it on destruction.
// Up to 3.11, Python keeps that name in one variable for all threads, so another import can
// overwrite it while the GIL is released. The limited API has no access to the variable, so on
// those Pythons a limited-API module keeps the GIL.
class KeptModuleName {
 public:
  KeptModuleName() {
    if (place_ != nullptr) std::swap(name_, *place_);
  }
  KeptModuleName(const KeptModuleName&) = delete;
  KeptModuleName& operator=(const KeptModuleName&) = delete;
  ~KeptModuleName() {
    if (place_ != nullptr) *place_ = name_;
  }

  bool is_safe_without_gil() const {
    return place_ != nullptr || std::strtol(Py_GetVersion() + sizeof "3", nullptr, 10) >= 12;
  }

 private:
#if defined(Py_LIMITED_API)
  const char** place_ = nullptr;
#elif defined(__ELF__)
  const char** place_ = &torch_arch_guard_package_context;
#elif PY_VERSION_HEX < 0x030C0000
  const char** place_ = &_Py_PackageContext;
#else
  const char** place_ = nullptr;
#endif
  const char* name_ = nullptr;
};
}  // namespace

// Waits for the GPU probe, checking for signals. Returns false, with a Python exception set, after
// Ctrl-C.
static bool wait_for_probe(bool without_gil = true) {
  constexpr int kStepMs = 50;
  for (bool over = await_probe(0); !over;) {
    PyThreadState* state = without_gil ? PyEval_SaveThread() : nullptr;
    over = await_probe(kStepMs);
    if (without_gil) PyEval_RestoreThread(state);
    if (PyErr_CheckSignals() != 0) return false;
  }
  return true;
}

// Delays a fork until the probe has finished, and then briefly sleeps to let the waiting imports
// finish. A child forked while NVML is starting could never use NVML. A child forked while another
// thread holds a module's import lock would hang if it imported that module.
static PyObject* before_fork(PyObject* /*self*/, PyObject* /*unused*/) {
  if (await_probe(0)) return Py_BuildValue("");
  if (!wait_for_probe()) return nullptr;
  PyObject* time = PyImport_ImportModule("time");
  PyObject* result = time == nullptr ? nullptr : PyObject_CallMethod(time, "sleep", "d", 0.2);
  Py_DecRef(time);
  return result;
}

/// Registers `before_fork` with os.register_at_fork, where the platform has it.
static void register_fork_hook() {
  static PyMethodDef method = {"before_fork", before_fork, METH_NOARGS, nullptr};
  PyObject* posix = PyImport_ImportModule("posix");
  PyObject* register_at_fork =
      posix == nullptr ? nullptr : PyObject_GetAttrString(posix, "register_at_fork");
  PyObject* no_arguments = register_at_fork == nullptr ? nullptr : PyTuple_New(0);
  PyObject* options =
      no_arguments == nullptr
          ? nullptr
          : Py_BuildValue("{sN}", "before", PyCFunction_NewEx(&method, nullptr, nullptr));
  if (options != nullptr) Py_DecRef(PyObject_Call(register_at_fork, no_arguments, options));
  for (PyObject* object : {posix, register_at_fork, no_arguments, options}) Py_DecRef(object);
}

// Makes this module use the state that the first guarded module stored in `sys`. If a Python call
// fails, the module keeps its private state.
static void share_state_with_other_modules() {
  PyObject* sys = PyImport_ImportModule("sys");
  PyObject* own =
      sys == nullptr ? nullptr : PyCapsule_New(current_process_state(), kProcessStateName, nullptr);
  PyObject* first = own == nullptr ? nullptr
                                   : PyObject_CallMethod(PyModule_GetDict(sys), "setdefault", "sO",
                                                         kProcessStateName, own);
  void* state = first == nullptr ? nullptr : PyCapsule_GetPointer(first, kProcessStateName);
  if (state != nullptr) use_process_state(state);
  if (first != nullptr && first == own) register_fork_hook();
  for (PyObject* object : {sys, own, first}) Py_DecRef(object);
  PyErr_Clear();
}

static bool probe_gpus(bool without_gil) {
  share_state_with_other_modules();
  begin_probe();
  return wait_for_probe(without_gil);
}

}  // namespace detail
}  // namespace torch_arch_guard
