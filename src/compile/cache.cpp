#include "compile/cache.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <tuple>
#include <vector>

#include "compile/command.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 2000;  // each new one has them all measured
constexpr std::string_view kPartial = "partial-";

std::string users_cache() {
  const auto variable = [](const char* name) { return os::environment(name).value_or(""); };
  if (std::string named = variable("TORCH_ARCH_GUARD_CACHE"); !named.empty()) return named;
  if (const std::string base = variable("XDG_CACHE_HOME"); !base.empty()) {
    return base + "/torch-arch-guard";
  }
  const std::string home = variable("HOME");
  return home.empty() ? "" : home + "/.cache/torch-arch-guard";
}

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    const std::uint64_t size = at->file_size(error);
    bytes += error ? 0 : size;
  }
  return bytes;
}

// Empty if it cannot be made.
std::string new_partial(const std::string& root) {
  std::string path = concat({root, "/", kPartial, "XXXXXX"});
  return mkdtemp(path.data()) != nullptr ? path : "";
}

}  // namespace

Cache::Cache(const std::string& spare, std::uint64_t most_bytes) : most_bytes_(most_bytes) {
  for (const std::string& folder : {users_cache(), spare}) {
    std::error_code ignored;
    const std::string root = (fs::absolute(folder, ignored) / "products").lexically_normal();
    if (!folder.empty() && nvcc_takes_path(root)) roots_.push_back(root);
  }
}

std::optional<std::string> Cache::find(const std::string& name) const {
  for (const std::string& root : roots_) {
    std::string folder = concat({root, "/", name});
    std::error_code ignored;
    if (fs::is_empty(folder, ignored) || ignored) continue;
    fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
    return folder;
  }
  return std::nullopt;
}

std::optional<std::string> Cache::store(const std::string& name,
                                        const std::function<bool(const std::string&)>& fill) const {
  for (const std::string& root : roots_) {
    if (std::optional<std::string> found = find(name)) return found;
    std::error_code ignored;
    fs::create_directories(root, ignored);
    const std::string partial = new_partial(root);
    if (partial.empty()) continue;
    fs::permissions(partial, fs::status(root, ignored).permissions(), ignored);
    // The renaming fails if another build was faster.
    if (fill(partial)) fs::rename(partial, concat({root, "/", name}), ignored);
    fs::remove_all(partial, ignored);
    trim(root);
  }
  return find(name);
}

void Cache::trim(const std::string& root) const {
  std::vector<std::tuple<fs::file_time_type, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator at(root, error), end; at != end; at.increment(error)) {
    entries.emplace_back(at->last_write_time(error), at->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  const auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& [used, folder] = entries[i];
    const bool is_partial = starts_with(folder.filename().native(), kPartial);
    if (!is_partial) bytes += bytes_in(folder);
    if (is_partial ? used > abandoned : bytes <= most_bytes_ && i < kMostEntries) continue;
    const std::string bin = new_partial(root);  // so that nobody finds half of it
    fs::rename(folder, bin, error);
    fs::remove_all(error ? folder : fs::path(bin), error);
  }
}

}  // namespace torch_arch_guard::compile
