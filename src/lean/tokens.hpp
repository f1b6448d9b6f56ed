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

 private:
  std::string_view take(std::size_t end);
  std::size_t end_of_line(std::size_t from) const;
  std::size_t end_of(std::string_view mark, std::size_t from) const;
  void skip_literal(bool raw);

  std::string_view text_;
  std::size_t at_ = 0;
  bool line_is_blank_ = true;
};

bool is_identifier(std::string_view token);
inline bool is_directive(std::string_view token) { return token.size() > 1 && token[0] == '#'; }

}  // namespace torch_arch_guard::lean
