#include "cli/log_input.hpp"

#include <chrono>

#include "host/encoding.hpp"
#include "host/process.hpp"

namespace torch_arch_guard::cli {

std::string read_log(bool asked_for) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kKept = 16U << 20U;
  constexpr std::chrono::milliseconds kQuiet(1000);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);
  if (!asked_for && !os::input_is_redirected()) return "";

  std::string log;
  while (asked_for || Clock::now() < deadline) {
    const std::chrono::milliseconds patience = log.empty() ? std::chrono::milliseconds() : kQuiet;
    const std::string chunk = os::read_input(asked_for ? std::nullopt : std::optional(patience));
    if (chunk.empty()) break;
    log += chunk;
    if (log.size() > 2 * kKept) log.erase(0, kKept);
  }
  return decode_text(log);
}

}  // namespace torch_arch_guard::cli
