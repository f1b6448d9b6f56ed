// This header models glibc's dynamic loader: it works out which files a process would load, without
// loading any of them. ld.so(8) describes the search rules.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/support/version.hpp"

namespace torch_arch_guard::doctor {

/// SharedObject stores the properties of a shared library that the dynamic loader and doctor's
/// checks need.
struct SharedObject {
  std::string path;
  std::string soname;
  Strings needed;  ///< the libraries that it depends on (DT_NEEDED)
  Strings rpath;   ///< empty if the file has a RUNPATH, which overrides RPATH
  Strings runpath;
  std::uint64_t machine = 0;      ///< ELF's e_machine
  std::optional<Version> cudart;  ///< the version of the CUDA runtime that it links
  bool has_device_code = false;
};

/// Reads a shared library. Returns nothing unless the file is a readable library for this platform.
/// For a DLL, only `needed` and `has_device_code` are filled in, because the Windows loader is not
/// modelled.
std::optional<SharedObject> read_shared_object(const std::string& path);

/// SearchPaths stores the dynamic loader's settings that come from the environment and the system,
/// as opposed to the RPATH and RUNPATH inside each file.
struct SearchPaths {
  Strings preload;                                ///< LD_PRELOAD
  Strings library_path;                           ///< LD_LIBRARY_PATH
  std::multimap<std::string, std::string> cache;  ///< ld.so.cache, from library name to path

  static SearchPaths from_environment();
};

/// Route says which search rule led the loader to a library. kNamed means that the library was
/// opened by its path, with no search.
enum class Route : std::uint8_t { kNamed, kPreload, kRpath, kLibraryPath, kRunpath, kSystem };

/// Loaded stores one library of the modelled process, and how the loader found it.
struct Loaded {
  SharedObject object;
  std::string name;  ///< the name or path by which the library was requested
  Route route = Route::kNamed;
  std::size_t parent = 0;  ///< the index of the library that requested it; 0 is the program
};

/// Missing stores the name of a library that the loader cannot find, and the path of the file that
/// needs it.
struct Missing {
  std::string name;
  std::string needed_by;
};

/// Loader stores the libraries that a modelled process has loaded. To try loading a library without
/// keeping it, load it in a copy of the Loader.
class Loader {
 public:
  /// Models the start of `program`, which loads LD_PRELOAD and the program's dependencies. `paths`
  /// must outlive the loader.
  Loader(const std::string& program, const SearchPaths& paths);

  /// Models a dlopen call made by the library `loaded()[caller]`. Loads `name`, which is a path or
  /// a name to search for, and all of its dependencies. Returns the libraries that were not found.
  std::vector<Missing> open(const std::string& name, std::size_t caller = 0);
  /// Sets the paths to try, by library name, when the normal search fails. torch falls back on such
  /// paths itself.
  void set_fallbacks(std::map<std::string, std::string> fallbacks);

  const std::vector<Loaded>& loaded() const { return loaded_; }
  /// Returns the loaded library with this name or soname, or null if there is none.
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
