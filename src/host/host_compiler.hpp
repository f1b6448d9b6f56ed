#pragma once

#include <optional>
#include <string>

#include "host/toolkit.hpp"

/// The C++ compilers on this machine that nvcc might use.
namespace torch_arch_guard {

struct HostCompiler {
  std::string path;
  bool clang = false;
  int major = 0;
};

/// Empty unless it is GCC or Clang on Linux. On Windows nvcc takes only MSVC, and finds it itself.
std::optional<HostCompiler> query_host_compiler(const std::string& path);
bool accepts(const Toolkit& toolkit, const HostCompiler& compiler);
/// "g++-11": the program, and on Debian and Ubuntu its package too.
inline std::string versioned_gxx(int major) { return "g++-" + decimal(major); }
inline std::string install_gxx_command(int major) {
  return "sudo apt install " + versioned_gxx(major);
}
/// The CC for a g++. torch's builder needs both: it hands CC to nvcc, and holds CXX to nvcc's
/// limit.
std::string gcc_beside(const std::string& gxx);
/// The newest compiler on PATH, or beside nvcc, that the toolkit accepts.
std::optional<HostCompiler> find_host_compiler(const Toolkit& toolkit);

}  // namespace torch_arch_guard
