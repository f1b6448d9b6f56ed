#include "common/util/request_lines.hpp"

#include <algorithm>

#include "common/util/process.hpp"

namespace torch_arch_guard {

RequestLines::RequestLines(std::string_view text) {
  for (std::string_view line : split(text, "\r\n")) {
    if (!lines_.empty() && take_prefix(line, " ")) {
      append(lines_.back().second, {"\n", line});
    } else {
      lines_.emplace_back(line.substr(0, line.find('=')), after(line, "="));
    }
  }
}

RequestLines::Lines RequestLines::take(Pieces keys) {
  const auto first = std::stable_partition(lines_.begin(), lines_.end(), [&](const auto& line) {
    return std::find(keys.begin(), keys.end(), line.first) == keys.end();
  });
  Lines taken(first, lines_.end());
  lines_.erase(first, lines_.end());
  return taken;
}

Strings RequestLines::all(std::string_view key) {
  Strings values;
  for (const auto& line : take({key})) {
    if (!line.second.empty()) values.push_back(line.second);
  }
  return values;
}

std::string RequestLines::text(std::string_view key) {
  const Strings values = all(key);
  return values.empty() ? "" : values.back();
}

void RequestLines::finish() const {
  if (!lines_.empty()) fail({"the request has the unknown key ", quote(lines_[0].first)});
}

std::string read_request() {
  std::string text;
  for (std::string chunk = os::read_input(); !chunk.empty(); chunk = os::read_input())
    text += chunk;
  return text;
}

}  // namespace torch_arch_guard
