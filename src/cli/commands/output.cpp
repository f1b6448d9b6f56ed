#include "cli/commands/output.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <optional>

#include "cli/doctor/redaction/redact.hpp"
#include "common/util/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::cli {
namespace {

// `literal` puts these control characters around text that `print_line` must escape for Markdown.
// `printable` never outputs them, so untrusted text cannot contain them.
constexpr char kLiteralStart = '\x02';
constexpr char kLiteralEnd = '\x03';

// Returns the user's identity, which the redaction hides. It is empty unless the output is
// Markdown.
std::optional<doctor::Identity>& hidden_identity() {
  static std::optional<doctor::Identity> identity;
  return identity;
}

std::string with_literals_escaped(const std::string& line) {
  std::string escaped;
  bool is_literal = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == kLiteralStart || c == kLiteralEnd) {
      is_literal = c == kLiteralStart;
      continue;
    }
    // An underscore inside a word, as in sm_86, never starts emphasis.
    const bool is_inner_underscore =
        c == '_' && i > 0 && is_alphanumeric(line[i - 1]) && is_alphanumeric(line[i + 1]);
    if (is_literal && !is_inner_underscore && contains("\\`*_[]<>|&~#$@!", {&c, 1}))
      escaped += '\\';
    escaped += c;
  }
  return escaped;
}

bool is_capable_terminal(int descriptor) {
  return os::is_terminal(descriptor) && os::environment("TERM").value_or("") != "dumb";
}

std::size_t columns_of(std::string_view text) {
  const auto starts_character = [](char c) {
    return (static_cast<unsigned char>(c) & 0xC0U) != 0x80;
  };
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::int64_t now_ms() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

void print_markdown_table(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    std::string line = "|";
    std::string rule = "|";
    for (const Cell& cell : row) {
      append(line, {" ", literal(cell.text, Style::kMarkdown), " |"});
      rule += " --- |";
    }
    print_line(line);
    if (&row == rows.data()) print_line(rule);
  }
}

}  // namespace

void start_markdown() { hidden_identity() = doctor::Identity::from_environment(); }

void record_user_names(std::string_view line) {
  if (std::optional<doctor::Identity>& identity = hidden_identity()) identity->learn_from(line);
}

std::string redacted(std::string_view text) {
  const std::optional<doctor::Identity>& identity = hidden_identity();
  return identity ? redact(text, *identity) : std::string(text);
}

void print_line(std::string_view text) {
  const std::string line =
      hidden_identity() ? with_literals_escaped(redacted(text)) : std::string(text);
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

void print_error(std::string_view text) {
  std::fflush(stdout);
  std::fputs(concat({"torch-arch-guard: ", redacted(text), "\n"}).c_str(), stderr);
}

std::string coloured(std::string_view text, Colour colour) {
  static const bool enabled =
      is_capable_terminal(1) && os::environment("NO_COLOR").value_or("").empty();
  if (!enabled || colour == Colour::kNone) return std::string(text);
  return concat({"\033[", decimal(static_cast<int>(colour)), "m", text, "\033[0m"});
}

std::string literal(std::string_view text, Style style) {
  if (style != Style::kMarkdown) return printable(text);
  return kLiteralStart + printable(text) + kLiteralEnd;
}

std::string byte_size(std::uint64_t bytes) {
  if (bytes < 1000) return decimal(static_cast<long long>(bytes)) + " B";
  std::uint64_t tenths = (bytes + 50) / 100;
  std::string_view units = "kMG";
  for (; tenths >= 10000 && units.size() > 1; units.remove_prefix(1))
    tenths = (tenths + 500) / 1000;
  const auto value = static_cast<long long>(tenths);
  return concat({decimal(value / 10), ".", decimal(value % 10), " ", units.substr(0, 1), "B"});
}

void print_table(const std::vector<Row>& rows, Style style) {
  if (style == Style::kMarkdown) {
    print_markdown_table(rows);
    return;
  }
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], columns_of(printable(row[i].text)));
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string text = printable(row[i].text);
      line += coloured(text, row[i].colour);
      line.append(widths[i] + 2 - columns_of(text), ' ');
    }
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

ProgressBar::ProgressBar() : next_draw_ms_(is_capable_terminal(2) ? now_ms() + 300 : INT64_MAX) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::update(const std::string& path, double fraction) {
  if (now_ms() < next_draw_ms_) return;
  next_draw_ms_ = now_ms() + 100;
  drawn_ = true;
  constexpr int kWidth = 24;
  const std::string name = printable(path.substr(path.find_last_of('/') + 1).substr(0, 44));
  const std::string bar(static_cast<std::size_t>(fraction * kWidth), '#');
  std::fprintf(stderr, "\r\033[K[%-*s] %3d%% %s", kWidth, bar.c_str(),
               static_cast<int>(fraction * 100), name.c_str());
}

}  // namespace torch_arch_guard::cli
