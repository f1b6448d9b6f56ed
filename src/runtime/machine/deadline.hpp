// This file calls the NVIDIA driver with a timeout. A driver call may never return and cannot be
// cancelled, so it runs in a separate thread, which is abandoned at the deadline. Nothing here
// takes a lock, so the process may fork at any time.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "runtime/support/os.hpp"

namespace torch_arch_guard {

/// DriverTimeout is thrown when a call into the driver does not return in time. Its message
/// includes the fix.
struct DriverTimeout : Error {
  using Error::Error;
};

/// TimedCall stores the state of one driver call that runs in a separate thread. Modules built with
/// different releases share this struct, so see process_state.hpp before changing it.
struct TimedCall {
  std::atomic<int> done;
  std::atomic<std::uintptr_t> thread;  ///< the thread's handle; 0 once it has been joined
  long long process;
  long long started_us;
  long long timeout_ms;
  os::Job job;
};

/// Returns the timeout that TORCH_ARCH_GUARD_PROBE_TIMEOUT sets, or 10 s by default, in
/// milliseconds. Throws Error if the variable's value is invalid.
long long probe_timeout_ms();
/// Fills in `call`, and starts the clock for its timeout.
void prepare_call(TimedCall& call, os::Job job, long long timeout_ms);
/// Runs the call's job in a new thread, or in the current thread if none can be created. The job
/// must set `done` as its last action.
void start_call(TimedCall& call);
/// Waits for the call for at most `most_ms`. Returns true if there is no point in waiting longer:
/// the call has finished or timed out, or it was started before this process forked.
bool wait_for_call(TimedCall& call, long long most_ms);
/// Waits until the call finishes. Throws DriverTimeout if it does not finish by its deadline.
void require_finished(TimedCall& call);

/// Runs `work()` in another thread and returns its result, or throws DriverTimeout. `work` must not
/// throw, and must not refer to the caller's variables, because its thread may outlive the caller.
template <typename Work>
auto within_deadline(Work work) {
  struct Task {
    TimedCall call;
    Work work;
    decltype(work()) result;
  };
  const auto run = [](void* argument) {
    Task& task = *static_cast<Task*>(argument);
    task.result = task.work();
    task.call.done.store(1, std::memory_order_release);
  };
  const long long timeout = probe_timeout_ms();
  // The task is leaked after a timeout, because the abandoned thread still uses it.
  auto* task = new Task{{}, std::move(work), {}};
  prepare_call(task->call, {run, task}, timeout);
  start_call(task->call);
  require_finished(task->call);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
  auto result = std::move(task->result);
  delete task;
  return result;
}

}  // namespace torch_arch_guard
