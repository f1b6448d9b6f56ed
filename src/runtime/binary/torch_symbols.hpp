#pragma once

#include <string>
#include <string_view>

/// What a file's symbols say of the torches that it can be loaded with.
namespace torch_arch_guard {

/// Whether it belongs to torch's C++ interface, which changes with each minor release.
bool is_unstable_torch_symbol(std::string_view symbol);
/// False for an ELF file that keeps to torch's stable ABI, or uses nothing of torch.
bool is_tied_to_one_torch(const std::string& path);

}  // namespace torch_arch_guard
