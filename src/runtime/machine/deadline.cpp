#include "runtime/machine/deadline.hpp"

#include <algorithm>
#include <chrono>

namespace torch_arch_guard {
namespace {

constexpr const char* kTimeoutVariable = "TORCH_ARCH_GUARD_PROBE_TIMEOUT";

long long now_us() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

bool is_done(const TimedCall& call) { return call.done.load(std::memory_order_acquire) != 0; }

}  // namespace

long long probe_timeout_ms() {
  const std::string text = os::environment(kTimeoutVariable).value_or("");
  std::string_view rest = trim(text, " \t\r\n\"'");
  if (rest.empty()) return 10000;
  long long timeout = take_number(rest).value_or(0) * 1000LL;
  if (take_prefix(rest, ".")) {
    for (int digit_ms = 100; !rest.empty() && is_digit(rest[0]);
         digit_ms /= 10, rest.remove_prefix(1)) {
      timeout += static_cast<long long>(rest[0] - '0') * digit_ms;
    }
  }
  if (timeout > 0 && (rest.empty() || trim(rest) == "s")) return timeout;
  fail({kTimeoutVariable, " is ", quote(text), ", which is not a number of seconds above 0.\n",
        "Fix: give one such as 10 or 0.5."});
}

void prepare_call(TimedCall& call, os::Job job, long long timeout_ms) {
  call.process = os::process_id();
  call.started_us = now_us();
  call.timeout_ms = timeout_ms;
  call.job = job;
}

void start_call(TimedCall& call) {
  const std::uintptr_t thread = os::start_thread(call.job);
  call.thread.store(thread);
  if (thread == 0) call.job.run(call.job.argument);
}

bool wait_for_call(TimedCall& call, long long most_ms) {
  // A child process that was forked after the call started has no copy of the call's thread, so the
  // child must not wait.
  if (call.process != os::process_id()) return true;
  const long long deadline = call.started_us + call.timeout_ms * 1000;
  const long long until = now_us() + most_ms * 1000;
  while (!is_done(call)) {
    const long long now = now_us();
    if (now >= deadline) return true;
    if (now >= until) return false;
    os::sleep_microseconds(std::clamp((now - call.started_us) / 16, 20LL, 10000LL));
  }
  // The finished thread is joined because Python warns about a fork while another thread is alive.
  if (const std::uintptr_t thread = call.thread.exchange(0)) os::join_thread(thread);
  return true;
}

void require_finished(TimedCall& call) {
  wait_for_call(call, call.timeout_ms);
  if (is_done(call)) {
    // This joins the thread if the call finished just after the deadline, when the first wait had
    // already given up.
    wait_for_call(call, 0);
    return;
  }
  if (call.process != os::process_id() && call.timeout_ms * 1000 > now_us() - call.started_us) {
    throw DriverTimeout("This process was forked while the NVIDIA driver was being asked.");
  }
  const std::string fraction = decimal(1000 + call.timeout_ms % 1000).substr(1);
  const std::string_view tail =
      std::string_view(fraction).substr(0, fraction.find_last_not_of('0') + 1);
  throw DriverTimeout(
      concat({"The NVIDIA driver did not answer within ", decimal(call.timeout_ms / 1000),
              tail.empty() ? "" : ".", tail, " s.\n",
              "Fix: see whether nvidia-smi hangs too. If the node is only slow, raise ",
              kTimeoutVariable, "."}));
}

}  // namespace torch_arch_guard
