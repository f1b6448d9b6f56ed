#include "common/machine_files/node_lines.hpp"

#include <algorithm>
#include <map>

#include "common/machine_files/json_text.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::machine_files {
namespace {

constexpr std::size_t kMostLines = 200000;
constexpr std::size_t kWidestLine = 2000;
// The length of a node's name is limited, because every NodeLine holds a copy of the name.
constexpr std::size_t kWidestNode = 255;

// Removes a node prefix from `line` and returns the node's name, or "" if there is no prefix. A
// prefix looks like "node01: ", " 3: ", "[1,0]<stdout>:" or grep's "node01.csv:".
std::string_view take_node(std::string_view& line) {
  const std::string_view rest = trim(line, " ");
  const std::string_view name = rest.substr(0, rest.find(':'));
  if (name.size() > kWidestNode) return "";
  const auto is_plain = [](char c) {
    return is_alphanumeric(c) || contains("._-/[]@", std::string_view(&c, 1));
  };
  const bool is_rank = starts_with(name, "[") && ends_with(name, "]<stdout>");
  const std::string_view next = rest.substr(std::min(rest.size(), name.size() + 1), 1);
  // A colon followed by a digit belongs to a PCI address or a time of day, not to a node prefix.
  if (name.empty() || name.size() == rest.size() || (!next.empty() && is_digit(next[0])) ||
      !(is_rank || std::all_of(name.begin(), name.end(), is_plain))) {
    return "";
  }
  line = rest.substr(name.size() + 1);
  return name;
}

bool opens_json(std::string_view line) {
  if (take_prefix(line, "[") && trim(line).empty()) return true;
  return starts_with(trim(line), "{");
}

// OpenValue tracks a JSON value that a node has begun but not finished. Lines from other nodes may
// come between the value's lines.
struct OpenValue {
  std::size_t at = 0;  // the value's index in the list of lines
  JsonNesting nesting = {};

  // Removes and returns the part of `line` that belongs to this JSON value.
  std::string_view take(std::string_view& line) {
    std::size_t end = 0;
    for (bool closed = false; end < line.size() && !closed; ++end) {
      nesting.take(line[end]);
      closed = nesting.depth() == 0;
    }
    const std::string_view taken = line.substr(0, end);
    line.remove_prefix(taken.size());
    return taken;
  }
};

}  // namespace

std::string NodeLine::where() const { return "line " + decimal(number); }

std::vector<NodeLine> node_lines(std::string_view text) {
  std::vector<NodeLine> lines;
  std::map<std::string_view, OpenValue> open;
  const std::string_view end = contains(text, "\n") ? "\n" : "\r";
  for (int number = 1; !text.empty(); ++number, text = after(text, end)) {
    std::string_view line = text.substr(0, text.find(end));
    // If several files were concatenated, any line may start with a UTF-8 byte order mark.
    take_prefix(line, "\xEF\xBB\xBF");
    const std::string_view node = take_node(line);
    while (!trim(line, " \t\r\x1A").empty()) {
      if (lines.size() == kMostLines) {
        fail({"it has more than the limit of ", decimal(kMostLines), " lines outside JSON"});
      }
      auto value = open.find(node);
      if (value == open.end() && opens_json(trim(line))) {
        line = trim(line);
        value = open.emplace(node, OpenValue{lines.size()}).first;
        lines.push_back({number, std::string(node), "", true});
      }
      if (value != open.end()) {
        std::string& json = lines[value->second.at].text;
        json += value->second.take(line);
        if (value->second.nesting.depth() == 0) {
          open.erase(value);
        } else {
          json += '\n';
        }
        continue;
      }
      if (line.size() > kWidestLine) {
        fail({"line ", decimal(number), " is longer than the limit of ", decimal(kWidestLine)});
      }
      lines.push_back(
          {number, std::string(node), std::string(trim(plain_typography(line), " \r"))});
      break;
    }
  }
  return lines;
}

}  // namespace torch_arch_guard::machine_files
