#pragma once

#include <string>
#include <string_view>

#include "runtime/support/shell.hpp"

/// The words of pip, uv and `run` that an import prints too. common/pyenv/installers.hpp has the
/// rest.
namespace torch_arch_guard {

/// "/env/bin/python -m pip install", or the same for uv.
std::string install_words(const std::string& python, bool by_uv, Shell shell);

constexpr const char* kUvInstall = "uv pip install --python ";
constexpr const char* kNoDependencies = " --no-deps ";
constexpr const char* kNoCachedWheel = " --no-cache-dir ";
constexpr const char* kBuildInPlace = " setup.py build_ext --inplace";

/// Isolation would build against another torch, which `run` sees to by itself.
constexpr std::string_view isolation_flag(bool under_run) {
  return under_run ? "" : "--no-build-isolation ";
}

constexpr std::string_view reinstall_flag(bool by_uv) {
  return by_uv ? "--reinstall" : "--force-reinstall";
}

/// What goes before a command. `arch_word` is a list as one word of the shell's, or empty.
std::string run_prefix(std::string_view arch_word);

}  // namespace torch_arch_guard
