// This header works out which package an error message in a log is about.
#pragma once

#include <string>

#include "cli/doctor/logs/known_errors.hpp"

namespace torch_arch_guard::logs {

/// Messages use this text in place of a package's name when the log does not name the package.
constexpr const char* kUnnamedPackage = "the package";

/// Returns the package that contains the shared library named in the error message. Returns an
/// empty string if the message names no library.
std::string package_of_named_library(const HitContext& context);
/// Returns the package that the error message is about, or an empty string if that is unknown. It
/// tries a library path in the message, then a package name in the message, then the traceback.
std::string subject_of(const HitContext& context);
/// Returns the installed package in which the traceback ends, skipping torch, installers and the
/// standard library. Returns an empty string if the traceback ends outside any installed package.
std::string innermost_package(const Log& log);
/// Returns the package `name` as the environment describes it. For a package that the environment
/// did not read, the result has only the name and, if one matches, the distribution.
InstalledPackage package_named(const doctor::Environment& env, const std::string& name);
/// Returns the matched line joined with the next line, in case the message was wrapped.
std::string message_of(const Hit& hit);

}  // namespace torch_arch_guard::logs
