#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/commands.hpp"

namespace torch_arch_guard::cli {

/// From here on, all output and all errors are for a report that may be posted: `print_line` and
/// `print_error` take secrets and home directories out of them.
void start_markdown();
/// Tells that redaction of the users whose home directories a line of a log names.
void notice_users_in(std::string_view line);
/// A text after that redaction, if it is on. Use it before cutting a text in two.
std::string as_shown(std::string_view text);

void print_line(std::string_view text);
void print_error(std::string_view text);

/// ANSI colour codes.
enum class Colour : std::uint8_t { kNone = 0, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

/// Coloured on a terminal, unless NO_COLOR is set.
std::string coloured(std::string_view text, Colour colour);

/// Foreign text as literal text in the given style. Markdown is only marked here: `print_line`
/// escapes it after the redaction, which backslashes would mislead.
std::string literal(std::string_view text, Style style);
std::string byte_size(std::uint64_t bytes);

struct Cell {
  std::string text;  ///< raw; escaped when printed
  Colour colour = Colour::kNone;
};
using Row = std::vector<Cell>;

/// The first row is the heading.
void print_table(const std::vector<Row>& rows, Style style);

/// A bar on standard error, if that is a terminal and the work takes long enough to want one.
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
