// This header reads pip's and uv's output, to find which project failed to build and where its
// source came from.
#pragma once

#include <cstdint>
#include <string_view>

#include "cli/doctor/logs/log.hpp"

namespace torch_arch_guard::logs {

/// InstallerClue identifies a kind of line in an installer's output. The values are in the same
/// order as the phrases in kInstallerPhrases.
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

/// Records in `log` what one line of an installer's output says. `before` is the line up to the end
/// of the clue's phrase, and `rest` is the remainder.
void record_installer_clue(InstallerClue clue, std::string_view before, std::string_view rest,
                           Log& log);

}  // namespace torch_arch_guard::logs
