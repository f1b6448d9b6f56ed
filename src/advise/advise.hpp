#pragma once

#include <optional>
#include <string>
#include <vector>

#include "advise/torch_builds.hpp"
#include "host/python_environment.hpp"
#include "runtime/machine/machine.hpp"

/// Which torch to install for some machines. No I/O.
namespace torch_arch_guard {

struct Choice {
  const TorchBuild* build = nullptr;
  std::vector<Arch> gpus;     ///< those that it serves
  std::string command;        ///< on Windows, for cmd
  std::string command_lines;  ///< indented, for each of the platform's shells
  std::string toolkit;        ///< what building extensions for it takes
  Strings notes;
};

struct SourceBuild {
  std::string torch;
  Version cuda;
  std::string arch_list;
  std::string toolkit;
  Strings commands;           ///< on Windows, for cmd
  std::string command_lines;  ///< indented, for each of the platform's shells
};

struct Advice {
  std::vector<Choice> choices;  ///< best first
  std::optional<SourceBuild> source;
  Strings notes;

  bool cpu_only() const { return choices.empty() && !source; }
};

/// Each GPU is judged under its own machine's driver, and the first machine's platform counts.
/// `python` is null if there is none.
Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python);

}  // namespace torch_arch_guard
