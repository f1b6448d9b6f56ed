// This file defines the state that all guarded modules in a process share: one GPU probe, and the
// list of warnings that have been shown.
//
// Each module has a separate copy of this code, possibly from another release or with the other C++
// ABI. The shared state is therefore plain data that is never freed. Any change to its layout, or
// to the layout of TimedCall, needs a new number in `kProcessStateName` in bridge.hpp.
#pragma once

#include <atomic>
#include <string_view>

#include "runtime/machine/deadline.hpp"
#include "runtime/machine/driver_api.hpp"

namespace torch_arch_guard {

/// SharedDevice stores a Device as plain data that other modules can read.
struct SharedDevice {
  char name[kTextSize + 1];
  char id[kTextSize + 1];
  int capability;  ///< as in Arch::number; 0 if it could not be read
};

/// SharedProbe stores the progress and the results of the process's one driver query.
struct SharedProbe {
  TimedCall call;
  const char* mig_ids;  ///< the MIG ids that the probe was asked to resolve, separated by commas
  // The remaining fields may be read only after `call.done` is set.
  int cuda_major;  ///< 0 if libcuda is missing
  int cuda_minor;
  int has_nvml;
  char driver_version[kTextSize + 1];
  unsigned gpu_count;
  unsigned instance_count;
  SharedDevice* devices;  ///< the GPUs, and then the MIG instances
};

/// ReportedCause is a node in the linked list of problems that some module has already reported.
struct ReportedCause {
  const ReportedCause* earlier;
  const char* cause;
};

/// ProcessState stores the shared probe and the list of reported problems. Both start as null.
struct ProcessState {
  std::atomic<SharedProbe*> probe;
  std::atomic<const ReportedCause*> reported;
};

/// Returns the state that this module uses. That is a private copy until `share_process_state` is
/// called.
ProcessState& process_state();
/// Makes this module use `state`, which belongs to the first guarded module that was imported.
void share_process_state(ProcessState& state);

/// Records that `cause` is being reported, and returns true unless a module in this process has
/// reported it before.
bool is_first_report(std::string_view cause);

/// DriverView stores what the driver reports about all GPUs, before CUDA_VISIBLE_DEVICES and CUDA's
/// ordering are applied.
struct DriverView {
  std::optional<Version> cuda;
  std::optional<NvmlView> nvml;
};

/// Returns the process's probe. Starts one if there is none yet, or if the last one has finished
/// and did not look up these MIG instances.
SharedProbe& shared_probe(const Strings& mig_ids);
/// Waits for the probe and returns its results. Throws DriverTimeout if it does not finish in time.
DriverView await_driver_view(SharedProbe& probe);

}  // namespace torch_arch_guard
