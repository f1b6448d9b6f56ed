// Reads the requests that the Python and CMake packages send to this project's two programs.
// All of them ship together, so the format is not a public interface.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// RequestLines holds a request: `key=value` lines, where a line that starts with a space continues
/// the previous value. Each getter removes the lines that it reads, so that `finish` can reject any
/// line that nothing has read.
class RequestLines {
 public:
  using Lines = std::vector<std::pair<std::string, std::string>>;

  explicit RequestLines(std::string_view text);

  /// Returns the lines that have any of these keys, in the request's order.
  Lines take(Pieces keys);
  /// Returns every value of the key that is not empty.
  Strings all(std::string_view key);
  /// Returns the last value of the key, or an empty string.
  std::string text(std::string_view key);
  /// Returns whether the key has a value that is not empty.
  bool flag(std::string_view key) { return !all(key).empty(); }
  /// Throws Error if a line is left, since its key is then unknown.
  void finish() const;

 private:
  Lines lines_;
};

/// Reads the text of a request from standard input.
std::string read_request();

}  // namespace torch_arch_guard
