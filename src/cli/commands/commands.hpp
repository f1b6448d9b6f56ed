#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/support/text.hpp"

/// Each command takes its parsed options, prints, and returns the exit code. Bad usage throws
/// Error.
namespace torch_arch_guard::cli {

constexpr int kFine = 0;
constexpr int kCannotRun = 1;
constexpr int kBadInput = 2;

enum class Style : std::uint8_t { kText, kJson, kMarkdown };

struct Inputs {
  Strings paths;
  Strings packages;
  std::string python;
  bool files = false;  ///< list them, however many
};

struct MachineOptions {
  Strings files;
  Strings gpus;
  std::optional<std::string> driver;
};

struct FlagsOptions {
  Strings machine_files;
  std::optional<std::string> arch;
  std::string nvcc;
  std::string python;
};

struct CheckOptions {
  Inputs inputs;
  std::optional<std::string> archs;
  MachineOptions machines;
  std::optional<std::string> kernel;
  bool kernels = false;
  bool strict = false;
};

struct DoctorOptions {
  std::string python;
  Strings modules;
  std::optional<std::string> error;
  std::optional<std::string> report;
  bool run = false;
  int timeout = 120;  ///< seconds per GPU
};

struct AdviseOptions {
  MachineOptions machines;
  std::string python;
  std::optional<std::string> os;
  std::optional<std::string> cpu;
  std::optional<std::string> python_version;
  std::optional<std::string> torch;
};

struct PickOptions {
  Strings modules;
  std::string python;
};

struct InitOptions {
  std::string name;
  bool stable_abi = false;
};

struct RunOptions {
  std::optional<std::string> arch;
  Strings machine_files;
  Strings command;
};

/// Ends the process as the command ended.
int run_command(const RunOptions& options);
/// Reads a request of the Python package from standard input, and prints the reply.
int answer_request(const std::string& name);
int run_devices(Style style);
int run_flags(const FlagsOptions& given, Style style);
int run_inspect(const Inputs& inputs, Style style);
int run_check(const CheckOptions& options, Style style);
int run_doctor(const DoctorOptions& options, Style style);
int run_advise(const AdviseOptions& options, Style style);
int run_pick(const PickOptions& options, Style style);
int run_init(const InitOptions& options, Style style);
int run_cmake_dir();

}  // namespace torch_arch_guard::cli
