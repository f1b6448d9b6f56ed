#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/advice/advise.hpp"
#include "runtime/support/platform.hpp"

/// What the computer that asks for advice has to do with the machine that it asks about. No I/O.
namespace torch_arch_guard {

struct Asker {
  Platform platform = kThisPlatform;
  bool is_mac = kOnMac;
};

/// What the question says of the machine's Python.
struct PythonWishes {
  Platform platform = kThisPlatform;
  bool names_program = false;
  std::optional<Version> version = {};
};

/// The Python to advise for. `own_python` is called only if the asker may be that machine. If
/// another version takes its place, its CPU becomes the usual one of the `demands`.
/// Throws Error if a program is named that cannot be that machine's.
std::optional<PythonEnvironment> python_in_question(
    const Asker& asker, const PythonWishes& wishes,
    const std::function<std::optional<PythonEnvironment>()>& own_python, Demands& demands);

}  // namespace torch_arch_guard
