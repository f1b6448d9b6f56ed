#include "helper/launcher/stable_paths.hpp"

#include <filesystem>
#include <system_error>

#include "common/util/directories.hpp"
#include "common/util/linux_system.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::compile {

std::optional<std::string> stable_alias(const std::string& directory, const std::string& link) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path upward = fs::relative(directory, error);
  if (directory.size() < 2 || error) return std::nullopt;
  if (trim(upward.native(), "./").empty()) return upward.native();

  fs::create_directories(fs::path(link).parent_path(), error);
  fs::create_directory_symlink(directory, link, error);
  // An existing symlink to another directory is left unchanged, because the build tool has recorded
  // header paths that go through it.
  if (fs::read_symlink(link, error) != directory) return std::nullopt;
  const fs::path beside = fs::relative(fs::path(link).parent_path(), error);
  if (error) return std::nullopt;
  return beside / fs::path(link).filename();
}

bool uses_file_path(std::string_view text) {
  return contains(text, "__FILE__") || contains(text, "__BASE_FILE__") ||
         contains(text, "__builtin_FILE") || contains(text, "source_location");
}

void hide_real_path(Command& command, const Cache& cache) {
  if (!nvcc_takes_path(command.source)) return;
  const std::string name = "/" + name_of(command.source);
  const auto entry =
      cache.store("source-" + digest(command.source), [&](const std::string& directory) {
        const bool written = write_file(directory + name, "\n");
        backdate_file(directory + name);
        return written;
      });
  if (!entry) return;
  command.flags.insert(command.flags.end(), {"-include", command.source});
  command.source = *entry + name;
}

}  // namespace torch_arch_guard::compile
