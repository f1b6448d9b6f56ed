#include "common/machine_files/json_text.hpp"

#include <cstddef>

#include "runtime/support/text.hpp"

namespace torch_arch_guard::machine_files {

void JsonNesting::take(char c) {
  if (is_escaped_) {
    is_escaped_ = false;
  } else if (c == '"') {
    is_in_string_ = !is_in_string_;
  } else if (is_in_string_) {
    is_escaped_ = c == '\\';
  } else if (c == '{' || c == '[') {
    ++depth_;
  } else if (c == '}' || c == ']') {
    --depth_;
  }
}

void for_each_json_part(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const char closing = starts_with(text, "[") ? ']' : '}';
  JsonNesting nesting;
  std::size_t start = 1;
  for (std::size_t i = 0; i < text.size(); ++i) {
    nesting.take(text[i]);
    const bool is_end = nesting.depth() == 0;
    if (is_end && (text[i] != closing || i + 1 != text.size())) break;
    if (!is_end && (text[i] != ',' || nesting.depth() > 1 || nesting.is_in_string())) continue;
    const std::string_view part = trim(text.substr(start, i - start));
    if (!is_end || start > 1 || !part.empty()) visit(part);
    if (is_end) return;
    start = i + 1;
  }
  fail({"invalid JSON: a list or an object is cut short, or its brackets do not match"});
}

}  // namespace torch_arch_guard::machine_files
