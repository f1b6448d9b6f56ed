#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

/// From the bytes of a log of any length to its lines, as a person would read them.
namespace torch_arch_guard::logs {

/// Without colour codes, curly quotes, a frame around it, or a rank or a time before it.
std::string clean_line(std::string_view raw);

/// Takes UTF-8, or UTF-16 with a byte-order mark, and holds only the line that it is in.
class LineSplitter {
 public:
  /// Longer lines come in pieces of this size.
  static constexpr std::size_t kLongest = 1U << 14U;

  explicit LineSplitter(std::function<void(const std::string&)> on_line)
      : on_line_(std::move(on_line)) {}
  void feed(std::string_view bytes);
  void finish();

 private:
  void split(std::string_view text);
  void end_line();

  std::function<void(const std::string&)> on_line_;
  std::optional<std::string> mark_;  // UTF-16's, or empty; unset until two bytes have come
  std::string undecoded_;
  std::string line_;
};

}  // namespace torch_arch_guard::logs
