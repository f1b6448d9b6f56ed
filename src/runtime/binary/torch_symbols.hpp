// This file uses a binary's imported symbols to find out whether it works with only one torch
// release.
#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard {

/// Returns whether a symbol belongs to torch's C++ interface, which changes with each minor
/// release.
bool is_unstable_torch_symbol(std::string_view symbol);
/// Returns whether an ELF file imports any symbol of torch's C++ interface. It does not if it uses
/// only torch's stable ABI, or nothing of torch. Always returns false on Windows.
bool uses_unstable_torch_abi(const std::string& path);

}  // namespace torch_arch_guard
