#include "host/first_error.hpp"

#include <algorithm>

#include "host/compiler_output.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard {
namespace {

bool reports_error(std::string_view line) {
  return !starts_with(line, " ") && is_compilers_error(line);
}

}  // namespace

std::string first_error(std::string_view output) {
  constexpr std::size_t kWidest = 400;
  constexpr std::size_t kMostLines = 3;
  const std::vector<std::string_view> lines = split(output, "\r\n");
  auto line = std::find_if(lines.begin(), lines.end(), reports_error);
  if (line == lines.end() && !lines.empty()) --line;
  Strings shown;
  for (; line != lines.end() && shown.size() < kMostLines; ++line) {
    if (!shown.empty() && !starts_with(*line, " ")) break;
    shown.push_back(printable(line->substr(0, kWidest)));
  }
  return join(shown, "\n");
}

}  // namespace torch_arch_guard
