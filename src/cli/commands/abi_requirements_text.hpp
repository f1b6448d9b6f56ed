// This header formats a file's ABI requirements for the `inspect` command.

#pragma once

#include <string>

#include "cli/inspect/contents.hpp"

namespace torch_arch_guard::cli {

/// Returns a file's ABI requirements as text, such as "Python 3.10 or newer, torch 2.16 alone, CUDA
/// 13, glibc 2.34 or newer". The result may be empty.
std::string describe_abi_requirements(const Contents& file);
/// Returns a file's ABI requirements as the JSON field `ties`, or null if they were not read.
Json abi_requirements_json(const Contents& file);

}  // namespace torch_arch_guard::cli
