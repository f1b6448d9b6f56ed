#include "common/toolchain/first_error.hpp"

#include <algorithm>

#include "common/toolchain/compiler_output.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard {
namespace {

bool reports_error(std::string_view line) {
  return !starts_with(line, " ") && is_compiler_error(line);
}

}  // namespace

// Under ECMA-48, a sequence that starts with "ESC [" ends at a letter, and one that starts with
// "ESC ]" ends at BEL or at ESC and a backslash.
std::string without_escapes(std::string_view output) {
  std::string plain;
  for (std::size_t at = 0; (at = output.find('\033')) != std::string_view::npos;) {
    plain += output.substr(0, at);
    output.remove_prefix(at + 1);
    if (take_prefix(output, "[")) {
      const std::size_t letter = output.find_first_not_of("0123456789;:?");
      output.remove_prefix(letter == std::string_view::npos ? output.size() : letter + 1);
    } else if (take_prefix(output, "]")) {
      output.remove_prefix(std::min(output.find_first_of("\a\033\n"), output.size()));
      if (!take_prefix(output, "\a")) take_prefix(output, "\033\\");
    }
  }
  return plain.append(output);
}

std::string from_first_error(std::string_view output) {
  const std::string plain = without_escapes(output);
  const std::vector<std::string_view> lines = split(plain, "\r\n");
  const auto line = std::find_if(lines.begin(), lines.end(), reports_error);
  if (line == lines.end()) return "";
  return plain.substr(static_cast<std::size_t>(line->data() - plain.data()));
}

std::string first_error(std::string_view output) {
  constexpr std::size_t kWidest = 400;
  constexpr std::size_t kMostLines = 3;
  const std::string errors = from_first_error(output);
  const std::string text = errors.empty() ? without_escapes(output) : errors;
  const std::vector<std::string_view> lines = split(text, "\r\n");
  auto line = errors.empty() && !lines.empty() ? lines.end() - 1 : lines.begin();
  Strings shown;
  for (; line != lines.end() && shown.size() < kMostLines; ++line) {
    if (!shown.empty() && !starts_with(*line, " ")) break;
    shown.push_back(printable(line->substr(0, kWidest)));
  }
  return join(shown, "\n");
}

}  // namespace torch_arch_guard
