// This file holds the pieces of pip, uv and `torch-arch-guard run` commands that the import guard
// prints in a fix. common/pyenv/installers.hpp has the pieces that guarded modules do not need.
#pragma once

#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"

namespace torch_arch_guard {

/// Returns the start of a command that installs into the environment of `python`, such as
/// "/env/bin/python -m pip install", or uv's equivalent if `by_uv`.
std::string install_command_start(const std::string& python, bool by_uv, Shell shell);

constexpr const char* kUvInstall = "uv pip install --python ";
constexpr const char* kNoDependencies = " --no-deps ";
constexpr const char* kNoCachedWheel = " --no-cache-dir ";
constexpr const char* kBuildInPlace = " setup.py build_ext --inplace";

/// Returns the option that turns off build isolation, which would compile against a different torch
/// than the installed one. Under `run` the option is not needed, as `run` handles isolation.
constexpr std::string_view isolation_flag(bool under_run) {
  return under_run ? "" : "--no-build-isolation ";
}

constexpr std::string_view reinstall_flag(bool by_uv) {
  return by_uv ? "--reinstall" : "--force-reinstall";
}

/// Returns "torch-arch-guard run -- ", to be put before a command. If `quoted_archs` is not empty,
/// it is passed with --arch, and must already be quoted for the shell.
std::string run_prefix(std::string_view quoted_archs);

}  // namespace torch_arch_guard
