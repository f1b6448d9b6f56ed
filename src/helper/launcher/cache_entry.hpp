// This file maintains the list of files in each cache entry. The list shows whether the entry is
// still intact, and the cache deletes only files that appear on such a list.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace torch_arch_guard::compile {

/// ListedFile stores the path, size and checksum of one file of a cache entry.
struct ListedFile {
  std::string path;  ///< the path relative to the entry's directory
  std::uint64_t size = 0;
  std::string digest;
};

/// kListName is the name of the file that holds the list, inside each entry's directory.
constexpr const char* kListName = "torch-arch-guard-entry.txt";

/// Writes the list of all files in `directory`, which will become the cache entry `name`. Returns
/// whether it succeeded.
bool write_list(const std::string& directory, const std::string& name);
/// Reads the file list of the cache entry in `directory`. Returns nullopt if the list is missing,
/// is damaged, or was written for an entry with another name.
std::optional<std::vector<ListedFile>> read_list(const std::string& directory);
/// Returns whether every listed file of the cache entry still has its recorded size and checksum.
bool is_intact(const std::string& directory);
/// Deletes the listed files of the cache entry, and then the directories that this leaves empty.
void remove_entry(const std::string& directory);

}  // namespace torch_arch_guard::compile
