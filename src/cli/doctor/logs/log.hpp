#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "cli/doctor/logs/phrases.hpp"
#include "runtime/arch/arch.hpp"

/// What is kept of a log: a bounded amount, however long that is.
namespace torch_arch_guard::logs {

/// A line that holds a known message.
struct Hit {
  std::size_t error = 0;     ///< its index in `known_errors()`
  std::uint64_t number = 0;  ///< of the line
  std::string line;          ///< shortened
  bool is_warning = false;
  std::string next = {};  ///< the line after it, where a wrapped message goes on
};

struct Log {
  bool is_empty = true;
  std::vector<Hit> hits;    ///< the first few of each message, in the log's order
  std::string first_error;  ///< beneath the wrappers of ninja, pip and CMake; may be empty
  Strings files;            ///< of tracebacks and of the loader's complaints, the latest last
  std::set<Arch> gencodes;  ///< what its nvcc commands build
  std::string project;      ///< that an installer failed to build
  Strings releases;         ///< "name==version" of the last source distributions that it fetched
  std::string source;       ///< the last directory or git address that it took
  bool is_editable = false;
  bool is_jit = false;

  /// Whether it has that package in a path, or in a known message.
  bool names(std::string_view package) const;
};

class LogReader {
 public:
  LogReader();
  /// Takes a line of `LineSplitter`'s.
  void read(const std::string& line);
  const Log& log() const { return log_; }

 private:
  void add_hit(std::size_t error, const std::string& line, const PhraseFinder::Match& match);
  void add_file(std::string_view path);
  void take_clue(std::size_t clue, std::string_view line, std::size_t end);
  void consider_as_first_error(const std::string& line);

  std::vector<std::size_t> errors_;  // of each phrase that is no clue
  PhraseFinder finder_;
  Log log_;
  std::vector<int> counts_;
  std::uint64_t number_ = 0;
  std::string previous_;
  int first_errors_rank_ = 0;
};

/// Without "lib" and without suffixes for a lone library. Empty for a file that lies in no package.
std::string package_of_path(std::string_view path);
bool is_library_path(std::string_view path);
/// The paths of shared libraries that a line names, with forward slashes.
Strings libraries_in(std::string_view line);
/// The word that follows `marker`, without quotes. The marker's letter case does not count.
std::string word_after(std::string_view text, std::string_view marker);

}  // namespace torch_arch_guard::logs
