#include "doctor/environment.hpp"

#include <future>

#include "host/torch_settings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {

Environment read_environment(const std::string& python, const std::optional<Strings>& modules) {
  // The driver and the compilers are mostly waited for, so the files are read meanwhile.
  std::future<ExaminedMachine> examined = std::async(std::launch::async, examine_machine);
  Environment env;
  env.python = query_python(python);
  std::future<BuildTools> tools;
  if (!modules) tools = std::async(std::launch::async, find_build_tools, env.python.path);

  const SearchPaths paths = SearchPaths::from_environment();
  env.library_path = paths.library_path;
  env.visible_devices = os::environment("CUDA_VISIBLE_DEVICES");
  Loader process(env.python.executable, paths);
  process.set_fallbacks(nvidia_wheel_libraries(env.python));
  if (!env.python.torch.empty()) {
    env.torch = read_libtorch(env.python.torch);
    env.torch_cxx11_abi = torch_cxx11_abi(env.python.torch);
    if (!kOnWindows) env.torch_import = import_torch(process, env.python, *env.torch);
  }
  std::vector<InstalledPackage> packages;
  if (!modules) packages = installed_packages(env.python);
  for (const std::string& name : modules.value_or(Strings())) {
    InstalledPackage package = named_package(env.python, name);
    if (package.folder != env.python.torch) packages.push_back(std::move(package));
  }
  env.extensions = read_extensions(packages, process, modules.has_value());

  ExaminedMachine found = examined.get();
  env.machine = std::move(found.machine);
  env.health = std::move(found.health);
  if (tools.valid()) env.tools = tools.get();
  return env;
}

}  // namespace torch_arch_guard::doctor
