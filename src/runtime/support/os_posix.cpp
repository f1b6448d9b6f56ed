// This file implements the calls of os.hpp that Linux and macOS share.
#ifndef _WIN32

#include "runtime/support/os.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace torch_arch_guard::os {

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) return std::nullopt;
  return value;
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

Strings names_in(const std::string& directory) {
  Strings names;
  DIR* listing = opendir(directory.c_str());
  if (listing == nullptr) return names;
  while (const dirent* entry = readdir(listing)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(listing);
  return names;
}

long long process_id() { return getpid(); }

void sleep_microseconds(long long count) {
  const timespec span = {static_cast<time_t>(count / 1000000),
                         static_cast<long>(count % 1000000 * 1000)};
  nanosleep(&span, nullptr);
}

std::uintptr_t start_thread(const Job& job) {
  const auto run = [](void* given) -> void* {
    const Job& own = *static_cast<const Job*>(given);
    own.run(own.argument);
    return nullptr;
  };
  // The new thread inherits this signal mask. Blocking every signal keeps Ctrl-C from being
  // delivered to a thread that is stuck in the driver, where it would be lost.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread = {};
  const bool started = pthread_create(&thread, nullptr, run, const_cast<Job*>(&job)) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  std::uintptr_t number = 0;
  static_assert(sizeof thread == sizeof number);
  if (started) std::memcpy(&number, &thread, sizeof number);
  return number;
}

void join_thread(std::uintptr_t thread) {
  pthread_t own = {};
  std::memcpy(&own, &thread, sizeof thread);
  pthread_join(own, nullptr);
}

File::File(const std::string& path)
    : handle_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)) {
  if (handle_ < 0) fail({"cannot be opened: ", std::strerror(errno)});
  struct stat status = {};
  if (fstat(static_cast<int>(handle_), &status) != 0 || !S_ISREG(status.st_mode)) {
    close(static_cast<int>(handle_));
    fail({"is not a regular file"});
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
}

File::~File() { close(static_cast<int>(handle_)); }

void File::read(std::uint64_t offset, char* out, std::size_t length) const {
  for (std::size_t done = 0; done < length;) {
    const ssize_t got = pread(static_cast<int>(handle_), out + done, length - done,
                              static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail({"cannot be read: ", got == 0 ? "it shrank" : std::strerror(errno)});
    done += static_cast<std::size_t>(got);
  }
}

std::string this_module_path() {
  Dl_info info = {};
  const bool found = dladdr(reinterpret_cast<void*>(&this_module_path), &info) != 0;
  return found && info.dli_fname != nullptr ? info.dli_fname : "";
}

}  // namespace torch_arch_guard::os

#endif
