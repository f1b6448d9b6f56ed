#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/arch/rules.hpp"
#include "runtime/binary/libtorch.hpp"
#include "runtime/machine/machine.hpp"

/// What configure errors and import errors both say about libtorch.
namespace torch_arch_guard {

/// No torch from 1.0 on runs on an older GPU.
constexpr Arch kOldestForTorch = {30};

Outcome outcome(const Libtorch& torch, Arch gpu, std::optional<Version> driver);

/// "libtorch 2.1.0 has 3.5 5.0 8.6+PTX".
std::string describe(const Libtorch& torch);
/// The same, without "libtorch".
std::string details(const Libtorch& torch);

/// The command that names the torch builds for this machine.
std::string advise_command(const Machine& machine);

/// What to do, after "Fix: ", about a libtorch that fails on `gpu` as `failure` says.
std::string libtorch_fix(const Outcome& failure, Arch gpu, const Machine& machine);

}  // namespace torch_arch_guard
