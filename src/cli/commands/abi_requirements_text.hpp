#pragma once

#include <string>

#include "cli/inspect/contents.hpp"

/// What a file is tied to, as `inspect` shows it.
namespace torch_arch_guard::cli {

/// "Python 3.10 or newer, torch 2.16 alone, CUDA 13's runtime, glibc 2.34 or newer"; may be empty.
std::string describe_ties(const Contents& file);
/// Null if they were not read.
Json ties_json(const Contents& file);

}  // namespace torch_arch_guard::cli
