// This file implements the guarded entry point of a Python module. It uses only the stable ABI of
// Python 3.7, and only the generated import_hook.cpp includes it.
#pragma once

#include "torch_arch_guard/detail/python_api.hpp"  // Python.h must be included first
//
#include <cstring>
#include <exception>
#include <vector>

#include "torch_arch_guard/detail/bridge.hpp"
#include "torch_arch_guard/detail/python_probe.hpp"

namespace torch_arch_guard {
namespace detail {

// Converts the value at `node` to a Python object, and advances `node` past the value and its
// descendants.
static PyObject* to_python(const Node*& node) {
  const Node& value = *node++;
  switch (value.kind) {
    case Node::kNull:
      return Py_BuildValue("");
    case Node::kTrue:
    case Node::kFalse:
      return PyBool_FromLong(value.kind == Node::kTrue ? 1 : 0);
    case Node::kNumber:
      return PyLong_FromString(value.text, nullptr, 10);
    case Node::kString:
      return PyUnicode_FromString(value.text);
    default:
      break;
  }
  PyObject* parent = value.kind == Node::kArray ? PyList_New(0) : PyDict_New();
  for (std::size_t i = 0; parent != nullptr && i < value.children; ++i) {
    const char* key = node->key;
    PyObject* child = to_python(node);
    if (child == nullptr ||
        (value.kind == Node::kArray ? PyList_Append(parent, child)
                                    : PyDict_SetItemString(parent, key, child)) != 0) {
      Py_DecRef(parent);
      parent = nullptr;
    }
    Py_DecRef(child);
  }
  return parent;
}

namespace {
// PythonExecutable holds sys.executable as a C string, which is empty if the path is unavailable.
class PythonExecutable {
 public:
  PythonExecutable() {
    PyObject* path = PySys_GetObject("executable");
    if (path != nullptr) bytes_ = PyUnicode_EncodeFSDefault(path);
    PyErr_Clear();
  }
  PythonExecutable(const PythonExecutable&) = delete;
  PythonExecutable& operator=(const PythonExecutable&) = delete;
  ~PythonExecutable() { Py_DecRef(bytes_); }

  const char* path() const { return bytes_ == nullptr ? "" : PyBytes_AsString(bytes_); }

 private:
  PyObject* bytes_ = nullptr;
};
}  // namespace

static PyObject* arch_report(PyObject* /*module*/, PyObject* /*unused*/) {
  try {
    if (!probe_gpus(true)) return nullptr;
    const Node* report = report_nodes(PythonExecutable().path());
    return to_python(report);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
    return nullptr;
  }
}

// Sets an attribute, stealing the reference to `value`. Returns -1 on failure, or if `value` is
// null.
static int set_attribute(PyObject* object, const char* name, PyObject* value) {
  const int status = value == nullptr ? -1 : PyObject_SetAttrString(object, name, value);
  Py_DecRef(value);
  return status;
}

static int add_attributes(PyObject* module) {
  static PyMethodDef report = {"__arch_report__", arch_report, METH_NOARGS,
                               "The verdict on this module for the GPUs that are visible now."};
  const Node* manifest = manifest_nodes();
  if (set_attribute(module, "__arch_manifest__", to_python(manifest)) != 0) return -1;
  return set_attribute(module, report.ml_name, PyCFunction_NewEx(&report, nullptr, nullptr));
}

static void raise_import_error(ImportDecision decision) {
  // The headline also goes to stderr, because many packages catch the ImportError and then fail
  // much later with an unrelated message.
  if (PyObject* stream = *decision.headline == '\0' ? nullptr : PySys_GetObject("stderr")) {
    Py_DecRef(PyObject_CallMethod(stream, "write", "s", decision.headline));
    PyErr_Clear();
  }
  PyObject* error = PyObject_CallFunction(PyExc_ImportError, "s", decision.message);
  if (error != nullptr && set_attribute(error, "_announced", PyBool_FromLong(1)) == 0 &&
      set_attribute(error, "arch_report", to_python(decision.report)) == 0) {
    PyErr_SetObject(PyExc_ImportError, error);
  }
  Py_DecRef(error);
}

// Returns the stack level of the first frame outside importlib, so that a warning points at the
// user's import statement.
static int import_statement_level() {
  PyObject* get_frame = PySys_GetObject("_getframe");
  for (int depth = 0; get_frame != nullptr; ++depth) {
    PyObject* frame = PyObject_CallFunction(get_frame, "i", depth);
    PyObject* text = frame == nullptr ? nullptr : PyObject_ASCII(frame);
    PyObject* bytes = text == nullptr ? nullptr : PyUnicode_AsASCIIString(text);
    const bool known = bytes != nullptr;
    const bool internal = known && std::strstr(PyBytes_AsString(bytes), "importlib") != nullptr;
    for (PyObject* object : {frame, text, bytes}) Py_DecRef(object);
    if (!known) break;
    if (!internal) return depth + 1;
  }
  PyErr_Clear();
  return 1;
}

// Runs the import guard, and issues its warning if it has one. Returns false, with a Python
// exception set, if the import must fail.
static bool run_import_guard() {
  const KeptModuleName name;
  if (!probe_gpus(name.is_safe_without_gil())) return false;
  const ImportDecision decision = decide_import(PythonExecutable().path());
  if (decision.refuse) raise_import_error(decision);
  return !decision.refuse &&
         (*decision.message == '\0' ||
          PyErr_WarnEx(PyExc_RuntimeWarning, decision.message, import_statement_level()) == 0);
}

#ifndef Py_TARGET_ABI3T  // that ABI has no PyModuleDef
// Adds an exec slot that sets the guard's attributes. With multi-phase initialisation the entry
// point returns only a definition, and the module does not exist until its exec slots run.
static void add_exec_slot(PyModuleDef* definition) {
  static std::vector<PyModuleDef_Slot> slots;
  if (!slots.empty() && definition->m_slots == slots.data()) return;
  slots.clear();
  for (PyModuleDef_Slot* slot = definition->m_slots; slot != nullptr && slot->slot != 0; ++slot) {
    slots.push_back(*slot);
  }
  slots.push_back({Py_mod_exec, reinterpret_cast<void*>(&add_attributes)});
  slots.push_back({0, nullptr});
  definition->m_slots = slots.data();
}

static PyObject* empty_module(const char* name) {
  static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
      {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
      {0, nullptr}};
  static PyModuleDef empty = {
      PyModuleDef_HEAD_INIT, name, nullptr, 0, nullptr, slots, nullptr, nullptr, nullptr};
  return PyModuleDef_Init(&empty);
}

/// Runs the import guard, and then calls `unguarded`, the project's entry point. A library that
/// only registers ops has no entry point, and is imported as an empty module.
static PyObject* guarded_init(const char* name, PyObject* (*unguarded)()) {
  if (!run_import_guard()) return nullptr;
  PyObject* result = unguarded != nullptr ? unguarded() : empty_module(name);
  if (result == nullptr) return nullptr;
  if (PyType_IsSubtype(result->ob_type, &PyModuleDef_Type) != 0) {
    add_exec_slot(reinterpret_cast<PyModuleDef*>(result));
  } else if (add_attributes(result) != 0) {
    Py_DecRef(result);
    return nullptr;
  }
  return result;
}
#endif

}  // namespace detail
}  // namespace torch_arch_guard
