#include "common/toolchain/torch_settings.hpp"

#include <filesystem>
#include <system_error>

#include "common/util/paths.hpp"
#include "runtime/binary/source.hpp"

namespace torch_arch_guard {
namespace {

// Returns the string that follows the first `marker` in a binary. Throws Error if the file cannot
// be read.
std::optional<std::string> string_after(const std::string& path, std::string_view marker) {
  constexpr std::uint64_t kChunk = 1U << 18U;
  constexpr std::uint64_t kLongest = 256;
  FileSource file(path);
  for (std::uint64_t offset = 0; offset < file.size(); offset += kChunk) {
    const std::size_t at = file.peek(offset, kChunk + marker.size()).find(marker);
    if (at == std::string_view::npos) continue;
    return std::string(string_at(file.peek(offset + at + marker.size(), kLongest), 0));
  }
  return std::nullopt;
}

Libtorch read_from(const std::string& root, const std::string& directory, Platform platform) {
  const LibraryFormat format = library_format(platform);
  Strings libraries;
  for (const std::string_view name : kKernelLibraries) {
    libraries.push_back(concat({directory, "/", format.file_name(name)}));
  }
  const std::optional<Libtorch> torch = find_libtorch(libraries, format, root);
  return torch ? *torch : read_torch_versions(root);
}

}  // namespace

Libtorch read_libtorch(const std::string& root) {
  // On Windows, conda puts torch's DLLs in the environment's shared Library/bin.
  for (const char* directory : {"/lib", "/../../../Library/bin"}) {
    if (os::exists(root + directory + "/c10.dll") && !os::exists(root + "/lib/libc10.so")) {
      return read_from(root, root + directory, Platform::kWindows);
    }
  }
  return read_from(root, root + "/lib", Platform::kLinux);
}

std::optional<bool> torch_cxx11_abi(const std::string& root) {
  try {
    // The marker is c10::Device(const std::string&), mangled under the old ABI. Searching for the
    // new string type would prove nothing, because libc10 may mention it under either ABI.
    return !string_after(root + "/lib/libc10.so", "_ZN3c106DeviceC1ERKSs");
  } catch (const Error&) {
    return std::nullopt;
  }
}

int torch_cxx_standard(const std::string& root) {
  const std::string config = read_text(root + "/share/cmake/Torch/TorchConfig.cmake");
  for (const char* marker : {"cxx_std_", "CXX_STANDARD "}) {
    std::string_view rest = after(config, marker);
    if (const std::optional<int> standard = take_number(rest)) return *standard;
  }
  return 17;
}

std::string torch_python_library(const std::string& root) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (std::string library = root + "/lib/torch_python.lib"; os::exists(library)) return library;
  // conda fills torch/lib with symbolic links into the real library directory, but has no link for
  // libtorch_python.so.
  const fs::path real = fs::canonical(os::to_path(root + "/lib/libc10.so"), ignored).parent_path();
  for (const fs::path& directory : {os::to_path(root) / "lib", real}) {
    const fs::path library = directory / "libtorch_python.so";
    if (fs::exists(library, ignored)) return os::to_text(library);
  }
  return "";
}

Strings torch_pybind11_definitions(const std::string& root) {
  const std::string library = torch_python_library(root);
  if (!ends_with(library, ".so")) return {};
  // Before pybind11 3, the name of pybind11's registry of bound types identified the compiler, as
  // in __pybind11_internals_v4_gcc_libstdcpp_cxxabi1011__. A module finds torch's registry only if
  // its macros produce the same name.
  const std::string name = string_after(library, "__pybind11_internals_v").value_or("");
  const std::vector<std::string_view> parts = split(name, "_");
  if (parts.size() != 4 || !starts_with(parts[3], "cxxabi")) return {};
  return {concat({"PYBIND11_COMPILER_TYPE=\"_", parts[1], "\""}),
          concat({"PYBIND11_STDLIB=\"_", parts[2], "\""}),
          concat({"PYBIND11_BUILD_ABI=\"_", parts[3], "\""})};
}

}  // namespace torch_arch_guard
