#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/support/version.hpp"

/// Which files glibc's dynamic loader would take, worked out without loading any. See ld.so(8).
namespace torch_arch_guard::doctor {

/// What the loader reads of a file.
struct SharedObject {
  std::string path;
  std::string soname;
  Strings needed;
  Strings rpath;  ///< empty if there is a RUNPATH, which cancels it
  Strings runpath;
  std::uint64_t machine = 0;  ///< ELF's e_machine
  std::optional<Version> cudart;
  bool has_device_code = false;
};

/// Empty unless the file is a readable library of this platform. Of a DLL, only `needed` and
/// `has_device_code` are read: Windows' loader is not modelled.
std::optional<SharedObject> read_shared_object(const std::string& path);

/// The loader's settings: all but the files' own.
struct SearchPaths {
  Strings preload;                                ///< LD_PRELOAD
  Strings library_path;                           ///< LD_LIBRARY_PATH
  std::multimap<std::string, std::string> cache;  ///< ld.so.cache, from name to path

  static SearchPaths from_environment();
};

enum class Route : std::uint8_t { kNamed, kPreload, kRpath, kLibraryPath, kRunpath, kSystem };

struct Loaded {
  SharedObject object;
  std::string name;  ///< by which it was asked for
  Route route = Route::kNamed;
  std::size_t parent = 0;  ///< who asked; 0 is the program
};

struct Missing {
  std::string name;
  std::string needed_by;
};

/// A process's libraries. Copy it to try one more without keeping it.
class Loader {
 public:
  /// `paths` must outlive the loader.
  Loader(const std::string& program, const SearchPaths& paths);

  /// As dlopen, called by `loaded()[caller]`: a path, or a name to search for, and all that it
  /// needs. Returns what was not found.
  std::vector<Missing> open(const std::string& name, std::size_t caller = 0);
  /// Libraries that the program loads by their paths when the search fails, as torch does.
  void set_fallbacks(std::map<std::string, std::string> fallbacks);

  const std::vector<Loaded>& loaded() const { return loaded_; }
  const Loaded* find(const std::string& name) const;

 private:
  std::optional<Loaded> search(const std::string& name, std::size_t caller) const;
  bool add(const std::string& name, std::size_t caller);
  std::vector<Missing> add_dependencies(std::size_t from);

  const SearchPaths* paths_;
  std::map<std::string, std::string> fallbacks_;
  std::vector<Loaded> loaded_;
};

}  // namespace torch_arch_guard::doctor
