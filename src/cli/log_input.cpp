#include "cli/log_input.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

#include "support/encoding.hpp"

namespace torch_arch_guard::cli {

std::string read_log(bool asked_for) {
  using Clock = std::chrono::steady_clock;
  constexpr std::size_t kKept = 16U << 20U;
  constexpr int kQuietMs = 1000;
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);
  struct stat status = {};
  if (fstat(STDIN_FILENO, &status) != 0) return "";
  if (!asked_for && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) return "";

  std::string log;
  std::string chunk(1U << 16U, '\0');
  while (asked_for || Clock::now() < deadline) {
    pollfd input = {STDIN_FILENO, POLLIN, 0};
    if (poll(&input, 1, asked_for ? -1 : log.empty() ? 0 : kQuietMs) <= 0) break;
    const ssize_t got = read(STDIN_FILENO, chunk.data(), chunk.size());
    if (got <= 0) break;
    log.append(chunk, 0, static_cast<std::size_t>(got));
    if (log.size() > 2 * kKept) log.erase(0, kKept);
  }
  return decode_text(log);
}

}  // namespace torch_arch_guard::cli
