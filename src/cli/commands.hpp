#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/text.hpp"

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
};

struct FlagsOptions {
  std::optional<std::string> arch;
  std::string nvcc;
  std::string python;
};

struct CheckOptions {
  Inputs inputs;
  std::optional<std::string> archs;
  Strings gpus;
  std::optional<std::string> driver;
  std::optional<std::string> kernel;
  bool kernels = false;
  bool strict = false;
};

int run_devices(Style style);
int run_flags(const FlagsOptions& options, Style style);
int run_inspect(const Inputs& inputs, Style style);
int run_check(const CheckOptions& options, Style style);

}  // namespace torch_arch_guard::cli
