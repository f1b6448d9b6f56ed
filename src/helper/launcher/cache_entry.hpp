#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// This file keeps the list of files in a cache entry. The list shows whether the entry is still
/// whole, and it is the only proof that a file is the cache's to delete.
namespace torch_arch_guard::compile {

struct ListedFile {
  std::string path;  ///< relative to the entry
  std::uint64_t size = 0;
  std::string digest;
};

/// The name of the list in an entry's directory.
constexpr const char* kListName = "torch-arch-guard-entry.txt";

/// Lists all files in `directory`, which is to become the entry `name`.
bool write_list(const std::string& directory, const std::string& name);
/// Empty unless `directory` has a whole list that was written for an entry of its name.
std::optional<std::vector<ListedFile>> read_list(const std::string& directory);
/// Whether each listed file is there, and is as it was written.
bool is_intact(const std::string& directory);
/// Deletes the listed files, and then the directories that this leaves empty.
void remove_entry(const std::string& directory);

}  // namespace torch_arch_guard::compile
