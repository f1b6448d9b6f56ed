#include "helper/launcher/cache_entry.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ios>
#include <string_view>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {
namespace {

namespace fs = std::filesystem;

// Returns a checksum of the first and last 4 MB of a file. Reading all of it would be slow, because
// a precompiled header has 100 MB or more.
std::string digest_of_file(const fs::path& path, std::uint64_t size) {
  constexpr std::uint64_t kEnd = 4U << 20U;
  const std::uint64_t head = std::min(size, kEnd);
  const std::uint64_t tail = std::min(size - head, kEnd);
  std::string bytes(head + tail, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(head));
  file.seekg(static_cast<std::streamoff>(size - tail));
  file.read(bytes.data() + head, static_cast<std::streamsize>(tail));
  return file ? digest(bytes) : "unreadable";
}

// Returns the last line of a file list: a checksum of the other lines and the entry's name. It
// detects a damaged list, and a list that was copied to another directory.
std::string checksum_line(std::string_view lines, const std::string& name) {
  return digest(concat({lines, name})) + "\n";
}

}  // namespace

bool write_list(const std::string& directory, const std::string& name) {
  std::string lines;
  std::error_code error;
  for (fs::recursive_directory_iterator at(directory, error), end; at != end; at.increment(error)) {
    if (at->is_directory(error)) continue;
    const std::uint64_t size = at->file_size(error);
    if (error) return false;
    append(lines, {decimal(static_cast<long long>(size)), " ", digest_of_file(at->path(), size),
                   " ", at->path().lexically_relative(directory).native(), "\n"});
  }
  return !error &&
         write_file(concat({directory, "/", kListName}), lines + checksum_line(lines, name));
}

std::optional<std::vector<ListedFile>> read_list(const std::string& directory) {
  const std::string path = concat({directory, "/", kListName});
  std::error_code error;
  if (fs::is_symlink(directory, error) || !fs::is_regular_file(path, error)) return std::nullopt;
  const std::string text = read_file(path);
  const std::string_view lines =
      std::string_view(text).substr(0, text.rfind('\n', text.size() - 2) + 1);
  if (text.substr(lines.size()) != checksum_line(lines, name_of(directory))) return std::nullopt;
  std::vector<ListedFile> files;
  for (const std::string_view line : split(lines, "\n")) {
    const std::string_view rest = after(line, " ");
    files.push_back({std::string(after(rest, " ")),
                     std::strtoull(std::string(line).c_str(), nullptr, 10),
                     std::string(rest.substr(0, rest.find(' ')))});
  }
  return files;
}

bool is_intact(const std::string& directory) {
  const std::optional<std::vector<ListedFile>> files = read_list(directory);
  return files && std::all_of(files->begin(), files->end(), [&](const ListedFile& file) {
           const fs::path path = fs::path(directory) / file.path;
           std::error_code ignored;
           return fs::file_size(path, ignored) == file.size &&
                  digest_of_file(path, file.size) == file.digest;
         });
}

void remove_entry(const std::string& directory) {
  const std::optional<std::vector<ListedFile>> files = read_list(directory);
  if (!files) return;
  std::error_code ignored;
  const fs::path entry = real_path(directory);
  for (const ListedFile& file : *files) {
    // If a directory was replaced with a symlink, the files behind it do not belong to the cache.
    fs::path path = entry / file.path;
    if (real_path(path.parent_path()) != path.parent_path()) continue;
    fs::remove(path, ignored);
    for (path = path.parent_path(); path != entry && fs::remove(path, ignored);) {
      path = path.parent_path();
    }
  }
  // The list is deleted last, so that a build that is killed here leaves no unlisted files behind.
  fs::remove(entry / kListName, ignored);
  fs::remove(entry, ignored);
}

}  // namespace torch_arch_guard::compile
