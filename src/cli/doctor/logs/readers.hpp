#pragma once

#include <optional>
#include <string>

#include "cli/doctor/logs/known_errors.hpp"

/// What the rows of cli/doctor/logs/known_errors.inc call. No I/O.
namespace torch_arch_guard::logs {

/// Stands for a package that the log does not name.
constexpr const char* kUnnamed = "the package";

constexpr const char* kUseSyncForms =
    "Replace __shfl, __any, __all and __ballot with their _sync forms, which take the mask "
    "0xffffffff first.";

// cause.cpp
Finding cause(Id id, std::string message, std::string fix, Strings evidence = {});
/// Replaces {upgrade}, {toolkit}, {torch}, {rebuild}, {checked}, {install:REQUIREMENT},
/// {forge:PACKAGE} and {build:WORDS} with their commands. `package` is the one that they are for,
/// if the log does not say. {with run:WORDS} stays, followed by run_again, only where there is a
/// `run`; {without run:WORDS} only elsewhere.
std::string filled_in(std::string_view words, const Case& at_hand, const std::string& package = "");
/// The line of a fix that repeats the failed build under `run`.
std::string run_again(const Case& at_hand, const Images& archs = {});
/// The fix for a project's own archs. `by_run` is the sentence for where there is a `run`.
std::string new_archs(const Case& at_hand, const std::string& by_run);

// subject.cpp
/// The package of the library that the message names; empty if it names none.
std::string culprit(const Case& at_hand);
/// The package that the message is about, by its library, its own words or the traceback.
std::string subject_of(const Case& at_hand);
/// Where the traceback ends, torch and installers aside. Empty if that is in no installed package.
std::string innermost_package(const Log& log);
/// What the environment knows of it, or else just its name.
InstalledPackage package_named(const doctor::Environment& env, const std::string& name);
/// The hit's line and the next, where a wrapped message goes on.
std::string message_of(const Hit& hit);

// read_loading.cpp
bool is_about_vendors_symbol(const Case& at_hand);
bool is_about_compiled_module(const Hit& hit);
bool is_about_torch_itself(const Case& at_hand);
std::optional<Finding> hidden_torch(const Case& at_hand);
std::optional<Finding> cpu_only_torch(const Case& at_hand);
std::optional<Finding> unmatched_torchvision(const Case& at_hand);
std::string package_of_missing_module(const Log& log, const Hit& hit);
std::optional<Finding> missing_module(const Case& at_hand);
std::optional<Finding> missing_symbol(const Case& at_hand);
std::optional<Finding> missing_version(const Case& at_hand);
std::optional<Finding> missing_library(const Case& at_hand);
std::optional<Finding> built_without_cuda(const Case& at_hand);

// read_running.cpp
bool is_absurd_allocation(const Case& at_hand);
bool is_plausible_allocation(const Case& at_hand);
bool is_unexplained_kill(const Case& at_hand);
bool is_of_triton(const Case& at_hand);
bool is_of_dying_build(const Case& at_hand);
std::optional<Finding> torch_lacks_named_gpu(const Case& at_hand);
std::optional<Finding> extension_lacks_code(const Case& at_hand);

// read_archs.cpp
bool names_misspelled_list(const Case& at_hand);
bool names_malformed_arch(const Case& at_hand);
bool names_this_gpu(const Case& at_hand);
std::optional<Finding> malformed_arch(const Case& at_hand);
std::optional<Finding> unknown_arch(const Case& at_hand);
std::optional<Finding> arch_lacks_feature(const Case& at_hand);
std::optional<Finding> no_gpu_to_build_for(const Case& at_hand);

// read_tools.cpp
bool is_about_lost_name(const Hit& hit);
bool is_about_standard_name(const Hit& hit);
bool is_about_cudas_file(const Hit& hit);
std::optional<Finding> incomplete_toolkit(const Case& at_hand);
std::optional<Finding> toolkit_not_found(const Case& at_hand);
std::optional<Finding> missing_include(const Case& at_hand);
std::optional<Finding> clash_with_glibc(const Case& at_hand);
std::optional<Finding> toolkit_is_not_torchs(const Case& at_hand);

}  // namespace torch_arch_guard::logs
