#include "cli/log_input.hpp"

#include <chrono>

#include "host/encoding.hpp"
#include "host/process.hpp"

namespace torch_arch_guard::cli {

std::string read_log(bool asked_for) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kKept = 16U << 20U;
  constexpr std::size_t kRoomForMark = 4;
  constexpr std::chrono::milliseconds kQuiet(1000);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);

  std::string log;
  std::uint64_t seen = 0;
  while (asked_for || Clock::now() < deadline) {
    const std::chrono::milliseconds patience = log.empty() ? std::chrono::milliseconds() : kQuiet;
    const std::string chunk = asked_for ? os::read_input() : os::peek_input(seen, patience);
    if (chunk.empty()) break;
    seen += chunk.size();
    log += chunk;
    if (log.size() > 2 * kKept) log.erase(kRoomForMark, kKept);
  }
  return decode_log(log);
}

}  // namespace torch_arch_guard::cli
