#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace torch_arch_guard::lean {

/// Splits C++, preprocessed or not, into tokens. Comments, literals and numbers are passed over.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {}

  /// An identifier, "::", "->", one other character, or a whole directive from its "#" on. Empty at
  /// the end.
  std::string_view next();
  /// The next token that is no directive.
  std::string_view next_code();
  /// Whether this character directly follows the last token.
  bool is_at(char c) const { return at_ < text_.size() && text_[at_] == c; }

 private:
  std::string_view take(std::size_t end);
  std::size_t end_of_line(std::size_t from) const;
  std::size_t end_of(std::string_view mark, std::size_t from) const;
  void skip_literal(bool raw);

  std::string_view text_;
  std::size_t at_ = 0;
  bool line_is_blank_ = true;
};

/// The text from the start of one token to the end of a later one.
inline std::string_view spanning(std::string_view first, std::string_view last) {
  const char* const start = first.data();
  return {start, static_cast<std::size_t>(last.data() - start) + last.size()};
}

bool is_identifier(std::string_view token);
inline bool is_directive(std::string_view token) { return token.size() > 1 && token[0] == '#'; }

}  // namespace torch_arch_guard::lean
