#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "runtime/support/text.hpp"

/// What a build may use, and how much of it one compiler takes. No I/O.
namespace torch_arch_guard::compile {

using Megabytes = std::int64_t;

struct Resources {
  int cores = 1;
  Megabytes memory = 0;
};

/// Gives a file's text, or a variable's value. Empty if there is none.
using Lookup = std::function<std::string(const std::string&)>;

/// The least of what the machine has free, and of what cgroups and Slurm allow.
Resources available(int allowed_cores, const Lookup& file, const Lookup& variable);

/// Whether Ninja or Make was given a number of jobs.
bool names_jobs(const Strings& ninja_arguments, std::string_view make_flags);

/// The most that one compiler, or one of nvcc's threads, is expected to hold.
constexpr Megabytes kToPreprocess = 300;
constexpr Megabytes kLeanHost = 1000;
constexpr Megabytes kFullHost = 2000;
constexpr Megabytes kLeanCuda = 1500;
constexpr Megabytes kFullCuda = 3000;
constexpr Megabytes kCutlass = 5000;  ///< as for attention kernels

/// Threads for one nvcc: the cores and the memory that the other CUDA sources leave idle.
int nvcc_threads(Resources resources, int cuda_sources, int archs, Megabytes each);

/// Whether somebody stopped a compiler. A crash is no such thing, nor is the 255 with which nvcc
/// reports an error of ptxas.
bool was_interrupted(int exit_code);
/// Whether a failed compiler's exit code or last words say that memory ran out.
bool ran_out_of_memory(int exit_code, std::string_view output);

}  // namespace torch_arch_guard::compile
