#include "host/host_compiler.hpp"

#include "host/paths.hpp"
#include "host/process.hpp"
#include "host/strings.hpp"
#include "runtime/support/os.hpp"
#include "runtime/support/platform.hpp"

namespace torch_arch_guard {

std::optional<HostCompiler> query_host_compiler(const std::string& path) {
  if (kOnWindows) return std::nullopt;
  const std::optional<os::Finished> done = os::run({path, "-dM", "-E", "-x", "c++", "/dev/null"});
  if (!done || done->exit_code != 0) return std::nullopt;
  std::string_view clang = after(done->output, "#define __clang_major__ ");
  std::string_view gcc = after(done->output, "#define __GNUC__ ");
  if (const std::optional<int> major = take_number(clang)) return HostCompiler{path, true, *major};
  if (const std::optional<int> major = take_number(gcc)) return HostCompiler{path, false, *major};
  return std::nullopt;
}

bool accepts(const Toolkit& toolkit, const HostCompiler& compiler) {
  const int newest = compiler.clang ? toolkit.newest_clang : toolkit.newest_gcc;
  return newest == 0 || compiler.major <= newest;
}

std::string gcc_beside(const std::string& gxx) {
  const std::size_t name = gxx.rfind('/') + 1;
  return gxx.substr(0, name) + replaced(gxx.substr(name), "g++", "gcc");
}

std::optional<HostCompiler> find_host_compiler(const Toolkit& toolkit) {
  Strings folders = os::search_path("PATH");
  folders.push_back(os::to_text(os::to_path(toolkit.nvcc).parent_path()));
  Strings names;
  for (int major = toolkit.newest_gcc; major >= 5; --major) names.push_back(versioned_gxx(major));
  names.insert(names.end(), {"g++", "x86_64-conda-linux-gnu-g++", "aarch64-conda-linux-gnu-g++"});
  for (const std::string& name : names) {
    for (const std::string& folder : folders) {
      const std::string path = os::to_text(os::to_path(folder) / name);
      auto compiler = os::is_program(path) ? query_host_compiler(path) : std::nullopt;
      if (compiler && accepts(toolkit, *compiler)) return compiler;
    }
  }
  return std::nullopt;
}

}  // namespace torch_arch_guard
