// This file implements the calls of posix.hpp and process.hpp that are specific to Linux.
#ifdef __linux__

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "common/util/posix.hpp"
#include "common/util/process.hpp"

namespace torch_arch_guard::os {
namespace posix {
namespace {

// Returns the bytes that are waiting in a pipe, without consuming them. tee(2) copies them into a
// second pipe, which is then read.
std::string copy_of_pipe(int source) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return "";
  const int capacity = fcntl(source, F_GETPIPE_SZ);
  fcntl(ends[1], F_SETPIPE_SZ, capacity);
  std::string bytes(std::max<ssize_t>(tee(source, ends[1], capacity, SPLICE_F_NONBLOCK), 0), '\0');
  bytes.resize(std::max<ssize_t>(read(ends[0], bytes.data(), bytes.size()), 0));
  close(ends[0]);
  close(ends[1]);
  return bytes;
}

}  // namespace

const char* utf8_locale() { return "C.UTF-8"; }

char** variables() { return environ; }

bool open_pipe(int (&ends)[2]) { return pipe2(ends, O_CLOEXEC) == 0; }

std::string peek_pipe(int source, std::uint64_t skip, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  // The writer blocks when the pipe is full, and peeking never drains it. So once data has arrived,
  // the pipe is enlarged to the maximum that Linux allows by default.
  constexpr int kLargestPipe = 1 << 20;
  if (skip > 0 && fcntl(source, F_GETPIPE_SZ) < kLargestPipe) {
    fcntl(source, F_SETPIPE_SZ, kLargestPipe);
  }
  // A pipe that holds unread bytes always polls as readable, so poll cannot wait for more. The loop
  // polls only for the writer to hang up, and looks again every 10 ms.
  pollfd end = {source, 0, 0};
  for (bool ended = false;; ended = poll(&end, 1, 10) > 0) {
    const std::string bytes = copy_of_pipe(source);
    if (bytes.size() > skip) return bytes.substr(skip);
    if (ended || std::chrono::steady_clock::now() >= deadline) return "";
  }
}

}  // namespace posix

std::string executable_path() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

}  // namespace torch_arch_guard::os

#endif
