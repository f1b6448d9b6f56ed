// This header prints the commands' output as text or Markdown, with colours, tables, redaction and
// a progress bar.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/commands.hpp"

namespace torch_arch_guard::cli {

/// Turns on redaction for a Markdown report that the user may post publicly. From then on,
/// `print_line` and `print_error` remove secrets and home directories.
void start_markdown();
/// Adds the users whose home directories appear in a log line to the names that are redacted.
void record_user_names(std::string_view line);
/// Returns `text` redacted if `start_markdown` was called, and otherwise unchanged. Call it before
/// cutting a text in two, because the redaction might not recognise the pieces.
std::string redacted(std::string_view text);

void print_line(std::string_view text);
void print_error(std::string_view text);

/// Colour lists the terminal colours by their ANSI codes.
enum class Colour : std::uint8_t { kNone = 0, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

/// Returns `text` in colour if standard output is a terminal and NO_COLOR is not set, and otherwise
/// unchanged.
std::string coloured(std::string_view text, Colour colour);

/// Returns untrusted text, such as a file name, in a form that prints literally in `style`. For
/// Markdown the text is only marked here. `print_line` escapes it after the redaction, because
/// backslashes would confuse the redaction.
std::string literal(std::string_view text, Style style);
/// Formats a size with a decimal unit, as in "1.5 MB".
std::string byte_size(std::uint64_t bytes);

struct Cell {
  std::string text;  ///< the unescaped text, which is escaped when it is printed
  Colour colour = Colour::kNone;
};
using Row = std::vector<Cell>;

/// Prints a table whose first row is the heading.
void print_table(const std::vector<Row>& rows, Style style);

/// ProgressBar draws a bar on standard error, if that is a terminal and the work takes more than a
/// moment.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void update(const std::string& path, double fraction);

 private:
  std::int64_t next_draw_ms_;
  bool drawn_ = false;
};

}  // namespace torch_arch_guard::cli
