// This header splits the bytes of a log of any length into lines, and removes the decoration that
// terminals and job runners add.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace torch_arch_guard::logs {

/// Returns the line without colour codes, typographic quotes, box borders, or a prefix such as a
/// rank or a timestamp.
std::string clean_line(std::string_view raw);

/// LineSplitter splits a stream of bytes into cleaned lines, and passes each line to a callback. It
/// accepts UTF-8, or UTF-16 with a byte-order mark, and buffers only the current line.
class LineSplitter {
 public:
  /// A line that is longer than this is passed on in pieces of this size.
  static constexpr std::size_t kLongest = 1U << 14U;

  explicit LineSplitter(std::function<void(const std::string&)> on_line)
      : on_line_(std::move(on_line)) {}
  void feed(std::string_view bytes);
  void finish();

 private:
  void split(std::string_view text);
  void end_line();

  std::function<void(const std::string&)> on_line_;
  // This is the UTF-16 byte-order mark, or empty for UTF-8. It is unset until two bytes have been
  // read.
  std::optional<std::string> byte_order_mark_;
  std::string undecoded_;
  std::string line_;
};

}  // namespace torch_arch_guard::logs
