#pragma once

#include "cli/doctor/checks/finding.hpp"
#include "cli/doctor/environment/environment.hpp"

/// From an environment to findings. No I/O. Each check has a source file of its own.
namespace torch_arch_guard::doctor {

/// Every check, most serious first. Latent findings are among them.
Findings diagnose(const Environment& env);
/// Keeps the order of findings that are equally serious.
void sort_findings(Findings& findings);

/// Takes out those that explain no error.
void drop_latent(Findings& findings);

/// Whether the fix of one of these findings installs another torch.
bool replaces_torch(const Findings& findings);
/// Rewords a fix for that case: what is built before torch is replaced must be built again after.
void put_torch_first(const Environment& env, Finding& finding);
/// The CUDA torch that is there once these findings are fixed, if any is known.
const Libtorch* torch_after(const Environment& env, const Findings& findings);

void check_driver(const Environment& env, Findings& findings);
void check_jit_variable(const Environment& env, Findings& findings);
void check_torch(const Environment& env, Findings& findings);
void check_libraries(const Environment& env, Findings& findings);
void check_library_code(const Environment& env, Findings& findings);
void check_numpy(const Environment& env, Findings& findings);
void check_triton(const Environment& env, Findings& findings);
void check_jit_locks(const Environment& env, Findings& findings);
void check_extension_links(const Environment& env, Findings& findings);
/// The same for one extension, which may be a part of the `whole` package that a fix rebuilds.
std::optional<Finding> check_links(const Environment& env, const Extension& extension,
                                   const InstalledPackage& whole);
void check_extension_code(const Environment& env, Findings& findings);
void check_build_tools(const Environment& env, Findings& findings);
void check_arch_list(const Environment& env, Findings& findings);

}  // namespace torch_arch_guard::doctor
