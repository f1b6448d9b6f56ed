#include "configure/linked_files.hpp"

#include <algorithm>
#include <system_error>

#include "configure/each_fatbin.hpp"
#include "host/module_names.hpp"
#include "host/nvidia_libraries.hpp"
#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"
#include "host/torch_libraries.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {
namespace {

bool is_static_file(std::string_view file) {
  const std::size_t dot = std::min(file.rfind('.'), file.size());
  return is_one_of(file.substr(dot), {".a", ".o", ".lib", ".obj"});
}

// The words that the linker itself gets, apart from the operands that name no input.
Strings linker_words(const Strings& arguments) {
  Strings words;
  for (std::string_view argument : arguments) {
    const char* separators = take_prefix(argument, "SHELL:") ? " " : "";
    for (std::string_view part : split(argument, separators)) {
      const bool is_list = take_prefix(part, "-Wl,") || take_prefix(part, "LINKER:");
      for (const std::string_view word : split(part, is_list ? "," : "")) {
        if (word == "-Xlinker" || word == "-Wl") continue;
        const std::string last = words.empty() ? "" : words.back();
        if (is_one_of(last, {"-L", "-l", "-rpath", "-rpath-link", "-soname", "-z", "-u", "-T",
                             "--exclude-libs", "--version-script"})) {
          words.back() += word;
        } else {
          words.emplace_back(word);
        }
      }
    }
  }
  return words;
}

LinkedLibrary library_named(std::string_view word, bool static_only) {
  LinkedLibrary library;
  library.is_flag = take_prefix(word, "-l");
  const bool is_file = library.is_flag ? take_prefix(word, ":")
                                       : is_static_file(word) || contains(word, ".so") ||
                                             word.find_first_of("/\\") != std::string_view::npos;
  if (!is_file) {
    library.name = word;
    if (!static_only) library.files = {concat({"lib", word, ".so"})};
    library.files.insert(library.files.end(),
                         {concat({"lib", word, ".a"}), concat({word, ".lib"})});
    return library;
  }
  library.files = {std::string(word)};
  library.is_path = !library.is_flag;
  word.remove_prefix(word.find_last_of("/\\") + 1);
  take_prefix(word, "lib");
  library.name = word.substr(0, word.find('.'));
  return library;
}

Strings compilers_folders(const Caller& caller) {
  Strings folders = os::search_path(caller.msvc ? "LIB" : "LIBRARY_PATH");
  if (const auto found = caller.msvc ? std::nullopt : os::run({caller.cxx, "-print-search-dirs"})) {
    const std::string_view list = after(found->output, "\nlibraries: =");
    for (const auto folder : split(list, kOnWindows ? ";\r\n" : ":\n"))
      folders.emplace_back(folder);
  }
  std::error_code ignored;
  const auto toolkit = canonical(os::to_path(caller.nvcc), ignored).parent_path().parent_path();
  for (const char* folder : {"lib64", "lib", "lib/x64"}) {
    if (!toolkit.empty()) folders.push_back(os::to_text(toolkit / folder));
  }
  folders.insert(folders.end(), {"/usr/local/lib64", "/usr/local/lib"});
  return folders;
}

Strings places_of(const LinkedLibrary& library, const Strings& folders) {
  Strings places = library.is_path ? library.files : Strings();
  if (library.is_path && os::to_path(places[0]).has_parent_path()) return places;
  for (const std::string& folder : folders) {
    for (const std::string& file : library.files) places.push_back(concat({folder, "/", file}));
  }
  return places;
}

bool may_have_kernels(const std::string& path) {
  bool found = false;
  try {
    each_fatbin(path, [&](Source&, const Fatbin&) { return !(found = true); });
  } catch (const Error&) {
    return true;
  }
  return found;
}

// Goes by the names in its string tables, which serves objects and archives of every platform.
bool names_entry_point(const std::string& path, const std::string& module) try {
  constexpr std::uint64_t kStep = 1U << 20U;
  FileSource file(path);
  for (std::uint64_t at = 0; at < file.size(); at += kStep) {
    const std::string_view bytes = file.peek(at, kStep + kExportEntry.size() + module.size());
    for (const std::string_view entry : kEntryPoints) {
      if (contains(bytes, concat({entry, module, {"\0", 1}}))) return true;
    }
  }
  return false;
} catch (const Error&) {
  return false;  // the linker will say what is wrong with it
}

}  // namespace

LinkLine parse_link_line(const Strings& words) {
  LinkLine line;
  bool static_only = false;
  for (const std::string& text : linker_words(words)) {
    std::string_view word = text;
    if (take_prefix(word, "-L") || take_prefix(word, "/LIBPATH:")) {
      line.folders.emplace_back(word);
    } else if (is_one_of(word, {"-Bstatic", "-static", "-Bdynamic"})) {
      static_only = word != "-Bdynamic";
    } else if (starts_with(word, "-l") || !starts_with(word, "-")) {
      const LinkedLibrary library = library_named(word, static_only);
      // A path that ends otherwise is a folder, a script or an option of MSVC's.
      if (library.is_path && !is_static_file(word) && !contains(word, ".so") &&
          !ends_with(word, ".dll")) {
        continue;
      }
      const bool is_torch = names_torch_library(library.name);
      line.has_torch = line.has_torch || is_torch;
      if (!is_torch && library.name != "cudart") line.libraries.push_back(library);
    }
  }
  return line;
}

LinkedCode read_linked_code(const LinkLine& line, const Caller& caller, const std::string& module) {
  LinkedCode code;
  if (line.libraries.empty()) return code;
  Strings folders = line.folders;
  for (const std::string& folder : compilers_folders(caller)) folders.push_back(folder);
  for (const LinkedLibrary& library : line.libraries) {
    Strings places = places_of(library, folders);
    const auto found = std::find_if(places.begin(), places.end(), os::exists);
    const bool exists = found != places.end();
    const bool is_static = is_static_file(exists ? *found : library.files.back());
    // The build may yet make a missing library, but only in a place that the project names.
    const bool kernels =
        exists ? may_have_kernels(*found) : library.is_path || !line.folders.empty();
    if (exists) places = {*found};
    code.may_have_kernels = code.may_have_kernels || kernels;
    if (is_static && kernels && is_nvidias_static_library(library.name)) {
      code.prebuilt = Prebuilt::kNvidia;
      for (const std::string& place : places) {
        if (is_static_file(place)) code.nvidia_files.push_back(place);
      }
    } else if (library.is_flag || (is_static && (kernels || library.is_path))) {
      code.prebuilt = std::max(code.prebuilt, Prebuilt::kOther);
    }
    // Under CMake every shared library comes by its path, and they are too many to read.
    const bool may_be_the_module = library.is_path && (is_static || !caller.is_cmake) &&
                                   !is_nvidias_static_library(library.name);
    if (may_be_the_module && names_entry_point(places[0], module)) code.has_entry_point = true;
    const Strings own = places_of(library, line.folders);
    if (exists && !kernels && std::count(own.begin(), own.end(), places[0]) > 0) {
      code.without_kernels.push_back(places[0]);
    }
  }
  return code;
}

}  // namespace torch_arch_guard
