#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/toolchain/toolkit.hpp"

/// The C++ compilers on this machine that nvcc might use.
namespace torch_arch_guard {

struct HostCompiler {
  std::string path;
  bool clang = false;
  int major = 0;
};

struct NamedHost {
  std::string variable;
  std::string program;  ///< empty for nvcc's default
};

constexpr const char* kDefaultHost = "gcc";

/// The compilers that a shell names.
struct HostVariables {
  std::string cudahostcxx;
  std::string cc;
  std::string cxx;
  std::string ccbin;

  /// CMake hands nvcc CUDAHOSTCXX, and torch's builder CC. Failing that, nvcc reads NVCC_CCBIN.
  NamedHost for_nvcc(bool is_cmake) const;
};

HostVariables read_host_variables();

/// Whether nvcc's flags name its host compiler.
bool names_host_compiler(std::string_view flags);
/// Whether they name it, or have nvcc take whichever it finds.
bool settles_host_compiler(std::string_view flags);

/// Empty unless it is GCC or Clang on Linux. On Windows nvcc takes only MSVC, and finds it itself.
std::optional<HostCompiler> query_host_compiler(const std::string& path);
bool accepts(const Toolkit& toolkit, const HostCompiler& compiler);
/// "g++-11": the program, and on Debian and Ubuntu its package too.
inline std::string versioned_gxx(int major) { return "g++-" + decimal(major); }
inline std::string install_gxx_command(int major) {
  return "sudo apt install " + versioned_gxx(major);
}
/// Whether nvcc rejects it, and so does the setup.py builder of the torch in `root`, which holds
/// CXX to limits for some CUDA releases.
bool is_too_new_as_cxx(const std::string& root, const Toolkit& toolkit, const HostCompiler& cxx);
/// The CC for a g++.
std::string gcc_beside(const std::string& gxx);
/// The newest compiler on PATH, or beside nvcc, that the toolkit accepts.
std::optional<HostCompiler> find_host_compiler(const Toolkit& toolkit);

}  // namespace torch_arch_guard
