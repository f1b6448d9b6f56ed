// This file implements the calls of posix.hpp and process.hpp that are specific to macOS.
#ifdef __APPLE__

#include <crt_externs.h>
#include <fcntl.h>
#include <mach-o/dyld.h>
#include <unistd.h>

#include "common/util/directories.hpp"
#include "common/util/posix.hpp"
#include "common/util/process.hpp"

namespace torch_arch_guard::os {
namespace posix {

const char* utf8_locale() { return "en_US.UTF-8"; }

char** variables() { return *_NSGetEnviron(); }

bool open_pipe(int (&ends)[2]) {
  if (pipe(ends) != 0) return false;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

// macOS has no way to read from a pipe without consuming the bytes, so this returns nothing.
std::string peek_pipe(int /*source*/, std::uint64_t /*skip*/,
                      std::chrono::milliseconds /*timeout*/) {
  return "";
}

}  // namespace posix

std::string executable_path() {
  std::uint32_t size = 0;
  char none = 0;
  _NSGetExecutablePath(&none, &size);  // fails, but sets `size` to the length needed
  std::string path(size, '\0');
  if (_NSGetExecutablePath(path.data(), &size) != 0) return "";
  // macOS returns the path that the program was started with, which may be a symbolic link from
  // outside the install prefix.
  return real_path(path.substr(0, path.find('\0')));
}

}  // namespace torch_arch_guard::os

#endif
