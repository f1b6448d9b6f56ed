#pragma once

#include <cstdint>
#include <string_view>

#include "cli/doctor/logs/log.hpp"

/// What pip's and uv's output tells of the project that failed, and of where it came from.
namespace torch_arch_guard::logs {

enum class InstallerClue : std::uint8_t {
  kFailedWheel,
  kFailedBuild,
  kFailedEditable,
  kDevelop,
  kArchive,
  kCollecting,
  kProcessing
};
constexpr const char* kInstallerPhrases[] = {"failed building wheel for",
                                             "failed to build",
                                             "failed building editable for",
                                             "setup.py develop",
                                             ".tar.gz",
                                             "collecting git+",
                                             "processing"};

/// The line is cut at the end of the clue's phrase.
void take_installer_clue(InstallerClue clue, std::string_view before, std::string_view rest,
                         Log& log);

}  // namespace torch_arch_guard::logs
