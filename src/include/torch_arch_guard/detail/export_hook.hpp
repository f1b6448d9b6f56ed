// This file guards PyModExport_*, the entry point of Python 3.15 that returns a module's slots (PEP
// 793). import_hook.hpp does the same for PyInit_*.
#pragma once

#include <cstdint>

#include "torch_arch_guard/detail/import_hook.hpp"

namespace torch_arch_guard {
namespace detail {

static int (*original_exec)(PyObject*) = nullptr;

static int exec_with_attributes(PyObject* module) {
  return original_exec != nullptr && original_exec(module) != 0 ? -1 : add_attributes(module);
}

/// Appends `slot` to `copy`, flattening nested arrays of slots. An exec slot is saved in
/// `original_exec` instead.
static void copy_slot(PySlot slot, std::vector<PySlot>& copy) {
  if (slot.sl_id == Py_slot_subslots) {
    for (auto* one = static_cast<PySlot*>(slot.sl_ptr); one != nullptr && one->sl_id != 0; ++one) {
      copy_slot(*one, copy);
    }
  } else if (slot.sl_id == Py_mod_slots) {
    for (auto* one = static_cast<PyModuleDef_Slot*>(slot.sl_ptr); one != nullptr && one->slot != 0;
         ++one) {
      copy_slot(PySlot_PTR_STATIC(static_cast<uint16_t>(one->slot), one->value), copy);
    }
  } else if (slot.sl_id == 2 || slot.sl_id == 85) {  // Py_mod_exec before and since 3.15
    original_exec = reinterpret_cast<int (*)(PyObject*)>(slot.sl_func);
  } else {
    copy.push_back(slot);
  }
}

// Returns a copy of the project's slots that also adds the guard's attributes to the module. The
// project's exec slot is wrapped, because such a module may have only one. A module's token
// defaults to the address of its slot array, so the copy names the original array as its token.
static std::vector<PySlot> with_attributes(PySlot* original) {
  std::vector<PySlot> slots;
  copy_slot(PySlot_PTR(Py_slot_subslots, original), slots);
  bool has_token = false;
  for (const PySlot& slot : slots) has_token = has_token || slot.sl_id == Py_mod_token;
  if (!has_token) slots.push_back(PySlot_PTR_STATIC(Py_mod_token, original));
  slots.push_back(PySlot_PTR(Py_mod_exec, &exec_with_attributes));
  slots.push_back(PySlot_END);
  return slots;
}

/// Runs the import guard, and then returns the slots from `unguarded`, the project's entry point.
static PySlot* guarded_export(PySlot* (*unguarded)()) {
  PySlot* original = run_import_guard() ? unguarded() : nullptr;
  if (original == nullptr) return nullptr;
  static std::vector<PySlot> slots = with_attributes(original);
  return slots.data();
}

}  // namespace detail
}  // namespace torch_arch_guard
