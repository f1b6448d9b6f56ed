// This file implements the calls of process.hpp and paths.hpp that Linux and macOS share.
#ifndef _WIN32

#include "common/util/process.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "common/util/paths.hpp"
#include "common/util/posix.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::os {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kInputChunk = 1U << 16U;

std::vector<char*> argument_vector(const Strings& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

std::string read_until(int descriptor, Clock::time_point deadline) {
  constexpr std::size_t kMostOutput = 1U << 24U;
  std::string output;
  while (Clock::now() < deadline && output.size() < kMostOutput) {
    pollfd waiting = {descriptor, POLLIN, 0};
    if (poll(&waiting, 1, 100) <= 0) continue;
    char chunk[4096];
    const ssize_t got = read(descriptor, chunk, sizeof chunk);
    if (got == 0 || (got < 0 && errno != EINTR)) break;
    if (got > 0) output.append(chunk, static_cast<std::size_t>(got));
  }
  return output;
}

// Waits up to 100 ms for input. The wait is short because macOS does not wake poll when the last
// writer closes a named pipe.
void wait_for_bytes(int descriptor) {
  pollfd input = {descriptor, POLLIN, 0};
  poll(&input, 1, 100);
}

int wait_until(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (Clock::now() >= deadline) {
      // The killed child is not waited for, because a process that is stuck in a driver call
      // survives even SIGKILL.
      kill(child, SIGKILL);
      return 128 + SIGKILL;
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

Strings start_program(int argc, char** argv) {
  // libarchive returns the names of archive members in the locale's encoding, which must therefore
  // be UTF-8.
  std::setlocale(LC_CTYPE, posix::utf8_locale());
  return {argv + std::min(argc, 1), argv + argc};
}

std::optional<Finished> run(const Strings& command, std::chrono::seconds limit) {
  int ends[2];
  if (!posix::open_pipe(ends)) return std::nullopt;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  const std::vector<char*> arguments = argument_vector(command);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), posix::variables());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::optional<Finished> finished;
  if (error == 0) {
    const Clock::time_point deadline = Clock::now() + limit;
    std::string output = read_until(ends[0], deadline);
    finished = Finished{wait_until(child, deadline), std::move(output)};
  }
  close(ends[0]);
  return finished;
}

void exec(const Strings& command) {
  const std::vector<char*> arguments = argument_vector(command);
  execvp(arguments[0], arguments.data());
  fail({"cannot run ", quote(command[0]), ": ", std::strerror(errno)});
}

Strings search_path(const char* variable) {
  const std::string value = environment(variable).value_or("");
  const std::vector<std::string_view> directories = split(value, ":");
  return {directories.begin(), directories.end()};
}

Strings expand_wildcards(const std::string& pattern) { return {pattern}; }

std::filesystem::path to_path(const std::string& text) { return text; }

std::string to_text(const std::filesystem::path& path) { return path.native(); }

bool is_program(const std::string& path) {
  std::error_code ignored;
  return access(path.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(path, ignored);
}

std::FILE* create_new_file(const std::string& path) {
  // Ignoring this signal makes a write beyond `ulimit -f` fail with an error, instead of killing
  // the process.
  std::signal(SIGXFSZ, SIG_IGN);
  return std::fopen(path.c_str(), "wbx");
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0; }

std::string read_input() {
  std::string chunk(kInputChunk, '\0');
  for (;; wait_for_bytes(STDIN_FILENO)) {
    const ssize_t got = read(STDIN_FILENO, chunk.data(), chunk.size());
    // The parent process may have left standard input in non-blocking mode.
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    chunk.resize(std::max<ssize_t>(got, 0));
    return chunk;
  }
}

std::string read_start(const std::string& path, std::size_t most) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  if (descriptor < 0) fail({"cannot be opened: ", std::strerror(errno)});
  const std::unique_ptr<const int, void (*)(const int*)> closer(
      &descriptor, [](const int* one) { close(*one); });
  struct stat status = {};
  if (fstat(descriptor, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))) {
    fail({"is not a regular file or a pipe"});
  }
  // A named pipe that has not had a writer yet reads as if it had ended, but does not poll as
  // ready. So poll is used to give a writer time to open it.
  constexpr int kWriterTimeoutMs = 2000;
  pollfd input = {descriptor, POLLIN, 0};
  const bool is_ready = poll(&input, 1, kWriterTimeoutMs) != 0;
  std::string bytes;
  std::string chunk(kInputChunk, '\0');
  for (bool has_writer = is_ready; bytes.size() < most; has_writer = true) {
    const ssize_t got = read(descriptor, chunk.data(), std::min(chunk.size(), most - bytes.size()));
    if (got == 0 && !has_writer) fail({"is a pipe that nothing writes to"});
    if (got == 0) break;
    if (got > 0) {
      bytes.append(chunk, 0, static_cast<std::size_t>(got));
    } else if (errno == EAGAIN || errno == EINTR) {
      wait_for_bytes(descriptor);
    } else {
      fail({"cannot be read: ", std::strerror(errno)});
    }
  }
  return bytes;
}

std::string peek_input(std::uint64_t skip, std::chrono::milliseconds timeout) {
  struct stat status = {};
  if (fstat(STDIN_FILENO, &status) != 0) return "";
  if (S_ISFIFO(status.st_mode)) return posix::peek_pipe(STDIN_FILENO, skip, timeout);
  if (!S_ISREG(status.st_mode)) return "";
  const off_t from = lseek(STDIN_FILENO, 0, SEEK_CUR) + static_cast<off_t>(skip);
  std::string chunk(kInputChunk, '\0');
  chunk.resize(std::max<ssize_t>(pread(STDIN_FILENO, chunk.data(), chunk.size(), from), 0));
  return chunk;
}

std::size_t find_bytes(std::string_view text, std::string_view part, std::size_t from) {
  const std::string_view rest = text.substr(from);
  const void* hit = memmem(rest.data(), rest.size(), part.data(), part.size());
  if (hit == nullptr) return std::string_view::npos;
  return static_cast<std::size_t>(static_cast<const char*>(hit) - text.data());
}

std::optional<std::string> demangle(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  if (!name) return std::nullopt;
  return name.get();
}

}  // namespace torch_arch_guard::os

#endif
