#pragma once

#include <string>
#include <string_view>

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"

/// Fixes for a toolkit that is missing, or that cannot serve.
namespace torch_arch_guard::doctor {

/// Sentence and commands that install a toolkit and point the shell at it. `advice` is that of
/// common/arch_plan/install_toolkit.hpp, where it may name more releases than `cuda`.
std::string get_toolkit(const Environment& env, Version cuda);
std::string get_toolkit(const Environment& env, const std::string& advice, Version cuda);
/// The sentence alone, where the toolkit's directory cannot be foreseen.
std::string get_toolkit_anywhere(const std::string& advice);
std::string use_toolkit(const Environment& env, const std::string& home);

constexpr const char* kInstallCompiler =
    "Install a C++ compiler, of the same version as any gcc. On Ubuntu:\n"
    "  sudo apt install g++";

/// nvcc prints this text when glibc's headers conflict with CUDA's.
constexpr std::string_view kNvccGlibcClash =
    "exception specification is incompatible with that of previous function";
/// GCC prints the name of this header, and then kGccGlibcClash, for the same conflict.
constexpr std::string_view kGlibcMathHeader = "mathcalls.h";
constexpr std::string_view kGccGlibcClash = "has a different exception specifier";
bool tells_of_glibc_clash(std::string_view line);
/// Why nvcc fails on glibc's declarations, and what to do about it. `torch` is the one that builds
/// will be for.
Finding glibc_clash(const Environment& env, const Libtorch* torch, Strings evidence);

}  // namespace torch_arch_guard::doctor
