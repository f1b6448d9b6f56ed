#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/advice/torch_builds.hpp"
#include "common/pyenv/python_environment.hpp"
#include "runtime/machine/machine.hpp"

/// Which torch to install for some machines. No I/O.
namespace torch_arch_guard {

/// What the advice must suit, besides the machines.
struct Demands {
  std::string cpu = {};    ///< empty to go by the GPUs and the Python
  std::string torch = {};  ///< "1.9", "1.9.0" or "1.9.0+cu111", as a project pins it
  /// It replaces an installed torch, and adds no companion that is not there.
  bool is_repair = false;
  std::string usual_cpu = "x86_64";  ///< where neither the GPUs nor the Python tell
};

struct Choice {
  const TorchBuild* build = nullptr;
  std::string torch;                ///< the build's version, or the patch of it that was demanded
  Version python;                   ///< that it will run under; 0.0 if that is left open
  std::vector<Arch> gpus;           ///< those that it serves
  std::vector<Arch> nvrtc_rejects;  ///< those of them on which its run-time compilation fails
  std::string command;              ///< on Windows, for cmd
  std::string command_lines;        ///< indented, for each of the platform's shells
  std::string toolkit;              ///< what building extensions for it takes
  std::string toolkit_command;      ///< empty if no installer has that toolkit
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
  std::string cpu;
  bool uses_python = false;  ///< not if the one given is for another CPU

  bool cpu_only() const { return choices.empty() && !source; }
};

/// The CPU that a machine's GPUs imply, or else the `stated` one, which may be empty. Only a GPU
/// that shares its chip with the CPU overrules a statement.
std::string cpu_of(const Machine& machine, const std::string& stated);

/// Each GPU is judged under its own machine's driver, and the first machine's platform counts.
/// `python` is null if there is none.
/// Throws Error for a torch that the tables do not know.
Advice advise(const std::vector<Machine>& machines, const PythonEnvironment* python,
              const Demands& demands = {});

}  // namespace torch_arch_guard
