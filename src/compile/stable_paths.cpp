#include "compile/stable_paths.hpp"

#include <filesystem>
#include <system_error>

#include "compile/system.hpp"
#include "host/folders.hpp"
#include "host/strings.hpp"

namespace torch_arch_guard::compile {

std::optional<std::string> stable_alias(const std::string& folder, const std::string& link) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path upward = fs::relative(folder, error);
  if (folder.size() < 2 || error) return std::nullopt;
  if (trim(upward.native(), "./").empty()) return upward.native();

  fs::create_directories(fs::path(link).parent_path(), error);
  fs::create_directory_symlink(folder, link, error);
  // One that leads elsewhere stays: the build tool has recorded headers by way of it.
  if (fs::read_symlink(link, error) != folder) return std::nullopt;
  const fs::path beside = fs::relative(fs::path(link).parent_path(), error);
  if (error) return std::nullopt;
  return beside / fs::path(link).filename();
}

bool uses_own_path(std::string_view text) {
  return contains(text, "__FILE__") || contains(text, "__BASE_FILE__") ||
         contains(text, "__builtin_FILE") || contains(text, "source_location");
}

void hide_real_path(Command& command, const Cache& cache) {
  if (!nvcc_takes_path(command.source)) return;
  const std::string name = "/" + name_of(command.source);
  const auto entry =
      cache.store("source-" + digest(command.source), [&](const std::string& folder) {
        const bool written = write_file(folder + name, "\n");
        make_old(folder + name);
        return written;
      });
  if (!entry) return;
  command.flags.insert(command.flags.end(), {"-include", command.source});
  command.source = *entry + name;
}

}  // namespace torch_arch_guard::compile
