#include "cli/run/built_modules.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "cli/doctor/environment/torch_import.hpp"
#include "cli/doctor/loader/linking.hpp"
#include "cli/doctor/loader/loader.hpp"
#include "common/pyenv/python.hpp"
#include "common/toolchain/torch_settings.hpp"
#include "common/util/directories.hpp"
#include "common/util/process.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::run {
namespace {

using LoadResult = BuiltModule::LoadResult;

// This Python script loads a module's file, and prints "loads:" followed by any error. It imports
// the module's package first, because the package may load libraries that the module needs.
constexpr const char* kLoadScript = R"(
import ctypes, importlib, os, torch
path, name = sys.argv[1:]
root = os.path.dirname(path)
while os.path.exists(os.path.join(root, "__init__.py")):
    root, name = os.path.split(root)
sys.path += [root, os.getcwd()]  # An in-place build leaves the package in the current directory.
try:
    importlib.import_module(name.partition(".")[0])
except BaseException:
    pass
try:
    ctypes.CDLL(path)
    print("\nloads:")
except OSError as error:
    print("\nloads:" + str(error).replace(path + ": ", ""))
)";

}  // namespace

// An Environment models one Python with torch imported, to predict whether a module would load in
// it.
class ModuleReader::Environment {
 public:
  explicit Environment(const std::string& program)
      : python(query_python(program)), process_(python.executable, paths_) {
    if (python.torch.empty()) return;
    torch = read_libtorch(python.torch);
    process_.set_fallbacks(doctor::nvidia_wheel_libraries(python));
    doctor::import_torch(process_, linker_, python, torch);
  }

  // Records in `module` whether the file at `path` loads. Importing torch takes seconds, so a real
  // Python is started only if reading the file's symbols suggests a problem.
  void try_loading(const std::string& path, const std::string& name, BuiltModule& module) {
    if (seems_to_load(path)) {
      module.loading = LoadResult::kWorks;
      return;
    }
    const std::optional<os::Finished> done = os::run(
        python_command(python.executable, kLoadScript, {path, name}), std::chrono::seconds(120));
    if (!done || !contains(done->output, "\nloads:")) return;
    const std::string_view rest = after(done->output, "\nloads:");
    module.error = rest.substr(0, rest.find('\n'));
    if (module.error.empty()) {
      module.loading = LoadResult::kWorks;
    } else if (contains(module.error, "undefined symbol")) {
      module.loading = LoadResult::kLacksSymbol;
    } else if (!starts_with(module.error, "libcuda.so")) {
      module.loading = LoadResult::kLacksLibrary;
    }
  }

  const PythonEnvironment python;
  Libtorch torch;

 private:
  // Returns whether all the libraries and symbols that a file needs can be found, without loading
  // it.
  bool seems_to_load(const std::string& path) {
    doctor::Loader process = process_;
    const ElfSymbols* symbols = linker_.symbols_of(path);
    if (!process.open(path).empty() || symbols == nullptr ||
        !linker_.unmet_versions(process, process_.loaded().size()).empty()) {
      return false;
    }
    Strings wanted = symbols->required();
    // The module's direct dependencies are searched first. They nearly always define every symbol,
    // so the other libraries need not be read.
    const Strings needed = doctor::read_shared_object(path).value_or(doctor::SharedObject()).needed;
    for (const bool is_direct : {true, false}) {
      for (const doctor::Loaded& library : process.loaded()) {
        if (wanted.empty()) return true;
        if ((std::count(needed.begin(), needed.end(), library.name) > 0) != is_direct) continue;
        const ElfSymbols* offered = linker_.symbols_of(library.object.path);
        const auto is_found = [&](const std::string& symbol) {
          return starts_with(trim(symbol, "_"), "Py") ||
                 (offered != nullptr && offered->defines(symbol));
        };
        wanted.erase(std::remove_if(wanted.begin(), wanted.end(), is_found), wanted.end());
      }
    }
    return wanted.empty();
  }

  const doctor::SearchPaths paths_ = doctor::SearchPaths::from_environment();
  doctor::Loader process_;
  doctor::Linker linker_;
};

ModuleReader::ModuleReader(const std::vector<Distribution>& installed, std::string session)
    : installed_(installed), session_(std::move(session)) {}

ModuleReader::~ModuleReader() = default;

ModuleReader::Environment* ModuleReader::environment_of(const std::string& python) {
  const auto [entry, is_new] = environments_.try_emplace(python);
  try {
    if (is_new && !python.empty()) entry->second = std::make_unique<Environment>(python);
  } catch (const Error&) {
    return nullptr;  // That Python was in a temporary build environment, which is gone.
  }
  return entry->second.get();
}

BuiltModule ModuleReader::read(const session::Note& planned, const session::Note& linked) {
  std::string python = planned.facts["python"].text();
  std::string path;
  // Two packages may each have a module called _C. So if the module has a dotted name, an installed
  // file must also be in the matching package directory.
  const std::string name = planned.text.substr(0, planned.text.rfind('.') + 1);
  const std::string path_suffix = concat({"/", replaced(name, ".", "/"), name_of(linked.text)});
  for (const Distribution& distribution : installed_) {
    for (const std::string& library : distribution.libraries) {
      if (!ends_with(library, path_suffix)) continue;
      python = distribution.python.executable;
      path = library;
    }
  }
  Environment* environment = environment_of(python);
  if (path.empty() && !os::exists(linked.text) && environment != nullptr) {
    try {
      // An editable install copies the module into the project, so the file is looked up by its
      // name.
      for (const std::string& found : locate_package(python, planned.text)) {
        if (ends_with(found, path_suffix) && session::is_new(found, session_)) path = found;
      }
    } catch (const Error&) {
      path.clear();
    }
  }

  const std::string built_for = planned.facts["torch"].text();
  const bool uses_python_torch =
      environment != nullptr && !environment->python.torch.empty() &&
      (!path.empty() || real_path(environment->python.torch) == real_path(built_for));
  if (path.empty() && os::exists(linked.text)) path = linked.text;
  if (!uses_python_torch) {
    // No known Python environment will import this file with that environment's torch. The file may
    // be a library for a C++ program that has a separate libtorch, so it is judged against the
    // torch that it was built with.
    BuiltModule module = {built_for.empty() ? Libtorch() : read_libtorch(built_for)};
    if (!path.empty() && (built_for.empty() || module.torch.release))
      module.loading = LoadResult::kWorks;
    return module;
  }
  BuiltModule module = {environment->torch};
  if (!path.empty()) environment->try_loading(path, planned.text, module);
  return module;
}

}  // namespace torch_arch_guard::run
