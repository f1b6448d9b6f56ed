#include "common/util/directories.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "runtime/binary/source.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

namespace fs = std::filesystem;

Strings entries_of(const std::string& directory, std::string_view prefix) {
  Strings paths;
  for (const std::string& name : os::names_in(directory)) {
    if (starts_with(name, prefix))
      paths.push_back(os::to_text(os::to_path(directory) / os::to_path(name)));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string directory_of(const std::string& path) {
  return os::to_text(os::to_path(path).parent_path());
}

std::string resolved(const std::string& path, const std::string& base) {
  return starts_with(path, "/") ? path : concat({base, "/", path});
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(os::to_path(path), error);
  return error ? path : os::to_text(real);
}

std::string find_program(const std::string& name) {
  if (contains(name, "/")) return os::is_program(name) ? name : "";
  for (const std::string& directory : os::search_path("PATH")) {
    std::string path = program_file(concat({directory, "/", name}));
    if (os::is_program(path)) return path;
  }
  return "";
}

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(os::to_path(path));
  std::getline(file, line);
  return line;
}

bool same_library(const std::string& first, const std::string& second) {
  // The first 64 KiB are enough to include a library's build id.
  constexpr std::uint64_t kEnd = 1U << 16U;
  try {
    FileSource a(first);
    FileSource b(second);
    const std::uint64_t tail = a.size() - std::min(a.size(), kEnd);
    return a.size() == b.size() && a.peek(0, kEnd) == b.peek(0, kEnd) &&
           a.peek(tail, kEnd) == b.peek(tail, kEnd);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace torch_arch_guard
