#pragma once

#include <cstdint>

#include "torch_arch_guard/detail/import_hook.hpp"

/// The same for the entry point of Python 3.15, which returns a module's slots (PEP 793).
namespace torch_arch_guard {
namespace detail {

static int (*projects_exec)(PyObject*) = nullptr;

static int exec_with_attributes(PyObject* module) {
  return projects_exec != nullptr && projects_exec(module) != 0 ? -1 : add_attributes(module);
}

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
    projects_exec = reinterpret_cast<int (*)(PyObject*)>(slot.sl_func);
  } else {
    copy.push_back(slot);
  }
}

// Such a module may have only one exec slot, and its token is its array unless it names another.
static std::vector<PySlot> with_attributes(PySlot* own) {
  std::vector<PySlot> slots;
  copy_slot(PySlot_PTR(Py_slot_subslots, own), slots);
  bool has_token = false;
  for (const PySlot& slot : slots) has_token = has_token || slot.sl_id == Py_mod_token;
  if (!has_token) slots.push_back(PySlot_PTR_STATIC(Py_mod_token, own));
  slots.push_back(PySlot_PTR(Py_mod_exec, &exec_with_attributes));
  slots.push_back(PySlot_END);
  return slots;
}

static PySlot* guarded_export(PySlot* (*unguarded)()) {
  PySlot* own = pass_guard() ? unguarded() : nullptr;
  if (own == nullptr) return nullptr;
  static std::vector<PySlot> slots = with_attributes(own);
  return slots.data();
}

}  // namespace detail
}  // namespace torch_arch_guard
