#include "cli/doctor/logs/installer_clues.hpp"

#include <string>

namespace torch_arch_guard::logs {
namespace {

// Appends "name==version" to `releases` if the line shows pip fetching a source distribution.
void record_release(std::string_view before, Strings& releases) {
  constexpr std::size_t kMostKept = 64;
  if (!contains(before, "Downloading ") && !contains(before, "Using cached ")) return;
  const std::string_view file = before.substr(before.find_last_of(" /") + 1);
  const std::size_t dash = file.rfind('-');
  if (dash == std::string_view::npos) return;
  std::string_view version = file.substr(dash + 1);
  if (!take_suffix(version, ".tar.gz")) return;
  if (releases.size() == kMostKept) releases.erase(releases.begin());
  releases.push_back(concat({file.substr(0, dash), "==", version}));
}

}  // namespace

void record_installer_clue(InstallerClue clue, std::string_view before, std::string_view rest,
                           Log& log) {
  const std::string_view word = trim(rest).substr(0, trim(rest).find(' '));
  if (clue == InstallerClue::kArchive) {
    record_release(before, log.releases);
  } else if (clue == InstallerClue::kCollecting) {
    log.source = concat({"git+", word});
  } else if (clue == InstallerClue::kProcessing) {
    const bool is_directory =
        (starts_with(word, "./") || starts_with(word, "/")) && !ends_with(word, ".whl");
    if (before == "Processing" && is_directory) log.source = word;
  } else if (clue == InstallerClue::kDevelop) {
    log.is_editable = true;
  } else if (log.project.empty()) {
    log.is_editable = log.is_editable || clue == InstallerClue::kFailedEditable;
    const std::string name = word_after(rest, "");
    if (name != "installable") log.project = name;
  }
}

}  // namespace torch_arch_guard::logs
