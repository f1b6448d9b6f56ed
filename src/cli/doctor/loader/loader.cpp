#include "cli/doctor/loader/loader.hpp"

#include <algorithm>
#include <utility>

#include "common/abi/pe_symbols.hpp"
#include "common/util/directories.hpp"
#include "runtime/binary/elf_layout.hpp"
#include "runtime/binary/library.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Splits a search path into directories. The loader treats an empty entry as the current directory.
Strings directory_list(std::string_view list, std::string_view separators) {
  Strings directories;
  for (std::size_t at = 0; !list.empty() && at <= list.size();) {
    const std::size_t end = std::min(list.find_first_of(separators, at), list.size());
    directories.emplace_back(end == at ? "." : list.substr(at, end - at));
    at = end + 1;
  }
  return directories;
}

Strings expand_origin(const Strings& lists, const std::string& origin) {
  Strings directories = directory_list(join(lists, ":"), ":");
  for (std::string& directory : directories) {
    std::string_view rest = directory;
    if (take_prefix(rest, "$ORIGIN") || take_prefix(rest, "${ORIGIN}")) {
      directory = concat({origin, rest});
    }
  }
  return directories;
}

// Reads ld.so.cache into a map from library name to path. The layout is glibc's struct
// cache_file_new, which may follow a table in the old format.
std::multimap<std::string, std::string> read_cache(const std::string& path) {
  constexpr std::size_t kHeaderBytes = 48;
  constexpr Field kCount = {20, 4};        // nlibs
  constexpr std::size_t kEntryBytes = 24;  // struct file_entry_new
  constexpr Field kName = {4, 4};          // key
  constexpr Field kPath = {8, 4};          // value
  std::multimap<std::string, std::string> cache;
  try {
    FileSource file(path);
    std::string_view bytes = file.read(0, file.size(), "the cache");
    bytes.remove_prefix(std::min(bytes.size(), bytes.find("glibc-ld.so.cache1.1")));
    const std::uint64_t count = field(bytes, kCount);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t at = kHeaderBytes + i * kEntryBytes;
      cache.emplace(string_at(bytes, field(bytes, kName, at)),
                    string_at(bytes, field(bytes, kPath, at)));
    }
  } catch (const Error&) {
    return cache;  // The real loader also carries on if the cache is unreadable.
  }
  return cache;
}

}  // namespace

std::optional<SharedObject> read_shared_object(const std::string& path) {
  if (!os::exists(path)) return std::nullopt;
  try {
    FileSource file(path);
    const Sections sections = kNativeLibraries.sections(file);
    SharedObject object;
    object.path = path;
    object.has_device_code = std::any_of(sections.begin(), sections.end(), [](const Section& s) {
      return s.holds_fatbins() || s.role == SectionRole::kManifest;
    });
    if (kOnWindows) {
      object.needed = pe_imported_libraries(file, sections);
      return object;
    }
    const auto strings = [&](DynamicTag tag) { return elf_dynamic_strings(file, sections, tag); };
    object.machine = field(file.read(0, elf::kHeaderBytes, "the ELF header"), elf::kMachine);
    object.soname = join(strings(DynamicTag::kSoname), "");
    object.needed = strings(DynamicTag::kNeeded);
    const std::string origin = contains(path, "/") ? directory_of(path) : ".";
    object.runpath = expand_origin(strings(DynamicTag::kRunpath), origin);
    if (object.runpath.empty()) object.rpath = expand_origin(strings(DynamicTag::kRpath), origin);
    object.cudart = elf_cudart_version(file, sections);
    return object;
  } catch (const Error&) {
    return std::nullopt;
  }
}

SearchPaths SearchPaths::from_environment() {
  const std::string preload = os::environment("LD_PRELOAD").value_or("");
  const std::vector<std::string_view> names = split(preload, ": ");
  return {{names.begin(), names.end()},
          directory_list(os::environment("LD_LIBRARY_PATH").value_or(""), ":;"),
          read_cache("/etc/ld.so.cache")};
}

Loader::Loader(const std::string& program, const SearchPaths& paths) : paths_(&paths) {
  // For the program, $ORIGIN is its directory after resolving symbolic links. For a library,
  // $ORIGIN is the directory in which the loader found it.
  loaded_.push_back({read_shared_object(real_path(program)).value_or(SharedObject()), program});
  for (const std::string& name : paths.preload) add(name, 0);
  for (std::size_t i = 1; i < loaded_.size(); ++i) loaded_[i].route = Route::kPreload;
  add_dependencies(0);
}

void Loader::set_fallbacks(std::map<std::string, std::string> fallbacks) {
  fallbacks_ = std::move(fallbacks);
}

const Loaded* Loader::find(const std::string& name) const {
  for (const Loaded& library : loaded_) {
    if (library.name == name || library.object.soname == name) return &library;
  }
  return nullptr;
}

std::optional<Loaded> Loader::search(const std::string& name, std::size_t caller) const {
  std::vector<std::pair<std::string, Route>> candidates;
  const auto add_candidates = [&](const Strings& directories, Route route) {
    for (const std::string& directory : directories)
      candidates.emplace_back(concat({directory, "/", name}), route);
  };
  if (contains(name, "/")) {
    candidates.emplace_back(name, Route::kNamed);
  } else {
    const Strings& runpath = loaded_[caller].object.runpath;
    for (std::size_t at = caller; runpath.empty(); at = loaded_[at].parent) {
      add_candidates(loaded_[at].object.rpath, Route::kRpath);
      if (at == 0) break;
    }
    add_candidates(paths_->library_path, Route::kLibraryPath);
    add_candidates(runpath, Route::kRunpath);
    for (auto [at, end] = paths_->cache.equal_range(name); at != end; ++at) {
      candidates.emplace_back(at->second, Route::kSystem);
    }
    add_candidates({"/lib/x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu", "/lib/aarch64-linux-gnu",
                    "/usr/lib/aarch64-linux-gnu", "/lib64", "/usr/lib64", "/lib", "/usr/lib"},
                   Route::kSystem);
    if (fallbacks_.count(name) > 0) candidates.emplace_back(fallbacks_.at(name), Route::kNamed);
  }
  const std::uint64_t machine = loaded_[caller].object.machine;
  for (const auto& [path, route] : candidates) {
    std::optional<SharedObject> object = read_shared_object(path);
    if (object && (machine == 0 || object->machine == machine)) {
      return Loaded{std::move(*object), name, route, caller};
    }
  }
  return std::nullopt;
}

bool Loader::add(const std::string& name, std::size_t caller) {
  if (find(name) != nullptr) return true;
  std::optional<Loaded> found = search(name, caller);
  if (found) loaded_.push_back(std::move(*found));
  return found.has_value();
}

// Loads the dependencies of `loaded_[from]` and of all later libraries, and returns those that were
// not found. The order is breadth first, as in the real loader, because the first library to
// request a name decides which file is loaded for that name.
std::vector<Missing> Loader::add_dependencies(std::size_t from) {
  std::vector<Missing> missing;
  for (std::size_t i = from; i < loaded_.size(); ++i) {
    const Strings needed = loaded_[i].object.needed;
    for (const std::string& name : needed) {
      const auto same = [&](const Missing& other) { return other.name == name; };
      if (std::none_of(missing.begin(), missing.end(), same) && !add(name, i)) {
        missing.push_back({name, real_path(loaded_[i].object.path)});
      }
    }
  }
  return missing;
}

std::vector<Missing> Loader::open(const std::string& name, std::size_t caller) {
  const std::size_t before = loaded_.size();
  if (!add(name, caller)) return {{name, loaded_[caller].object.path}};
  return add_dependencies(before);
}

}  // namespace torch_arch_guard::doctor
