#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.hpp"

namespace torch_arch_guard::cli {

void print_line(std::string_view text);
void print_error(std::string_view text);

/// ANSI colour codes.
enum class Colour : std::uint8_t { kNone = 0, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

/// Coloured on a terminal, unless NO_COLOR is set.
std::string coloured(std::string_view text, Colour colour);

/// Foreign text as literal text in the given style.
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
