#pragma once

#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "torch_arch_guard/detail/bridge.hpp"
#include "torch_arch_guard/detail/python_api.hpp"

#if defined(__ELF__) && !defined(Py_LIMITED_API)
// Only Pythons up to 3.11 have it, and the stable ABI does not.
extern "C" __attribute__((weak, visibility("default")))
const char* torch_arch_guard_package_context __asm__("_Py_PackageContext");
#endif

/// How an import shares the process's probe, and waits for it without the GIL.
namespace torch_arch_guard {
namespace detail {

// Up to 3.11, Python keeps the full name of the module that is being imported in one variable for
// all threads. Whoever lets go of the GIL before making the module must take that name along.
// The limited API cannot reach it, so such a module keeps the GIL.
namespace {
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

// False, with an exception set, after Ctrl-C.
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

// A child of a process that is starting NVML could never use it, and a child that imports a module
// while its parent's other thread has that module's lock waits for good. So a fork waits for the
// probe, and then lets those imports end.
static PyObject* before_fork(PyObject* /*self*/, PyObject* /*unused*/) {
  if (await_probe(0)) return Py_BuildValue("");
  if (!wait_for_probe()) return nullptr;
  PyObject* time = PyImport_ImportModule("time");
  PyObject* result = time == nullptr ? nullptr : PyObject_CallMethod(time, "sleep", "d", 0.2);
  Py_DecRef(time);
  return result;
}

static void hold_back_forks() {
  static PyMethodDef method = {"before_fork", before_fork, METH_NOARGS, nullptr};
  PyObject* posix = PyImport_ImportModule("posix");
  PyObject* enlist = posix == nullptr ? nullptr : PyObject_GetAttrString(posix, "register_at_fork");
  PyObject* nothing = enlist == nullptr ? nullptr : PyTuple_New(0);
  PyObject* options =
      nothing == nullptr
          ? nullptr
          : Py_BuildValue("{sN}", "before", PyCFunction_NewEx(&method, nullptr, nullptr));
  if (options != nullptr) Py_DecRef(PyObject_Call(enlist, nothing, options));
  for (PyObject* object : {posix, enlist, nothing, options}) Py_DecRef(object);
}

// The first module's state serves all. If Python fails at this, a module keeps to its own.
static void join_other_modules() {
  PyObject* sys = PyImport_ImportModule("sys");
  PyObject* own =
      sys == nullptr ? nullptr : PyCapsule_New(own_process_state(), kProcessStateName, nullptr);
  PyObject* first = own == nullptr ? nullptr
                                   : PyObject_CallMethod(PyModule_GetDict(sys), "setdefault", "sO",
                                                         kProcessStateName, own);
  void* state = first == nullptr ? nullptr : PyCapsule_GetPointer(first, kProcessStateName);
  if (state != nullptr) use_process_state(state);
  if (first != nullptr && first == own) hold_back_forks();
  for (PyObject* object : {sys, own, first}) Py_DecRef(object);
  PyErr_Clear();
}

static bool probe_gpus(bool without_gil) {
  join_other_modules();
  begin_probe();
  return wait_for_probe(without_gil);
}

}  // namespace detail
}  // namespace torch_arch_guard
