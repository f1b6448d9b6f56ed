// This file declares a small JSON parser and writer. It exists because the runtime must not depend
// on a third-party library. The rest of the project uses it too.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {

/// Json stores one JSON value of any kind. An object keeps its members in insertion order, and
/// reading a member that is absent gives null.
class Json {
 public:
  enum class Kind : std::uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Json() = default;
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const Strings& texts);
  static Json boolean(bool value);
  static Json number(long long value);
  static Json array();
  static Json object();
  /// Returns `text` as a JSON string, or null if `text` is empty.
  static Json optional(std::string_view text);

  /// Parses `text`. Throws Error, with the byte offset, unless `text` is exactly one JSON value.
  static Json parse(std::string_view text);
  /// Returns the value as JSON text: on one line, or indented if `pretty`. Bytes that are not valid
  /// UTF-8 become U+FFFD.
  std::string dump(bool pretty = false) const;

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_true() const { return kind_ == Kind::kBoolean && text_ == "true"; }
  /// Returns a string's contents, or the JSON text of a number or boolean. Returns an empty string
  /// for other kinds.
  const std::string& text() const { return text_; }
  /// Returns an array's elements, or an object's values.
  const std::vector<Json>& items() const { return items_; }
  const Strings& keys() const { return keys_; }
  const Json& operator[](std::string_view key) const;

  /// Appends an element to an array.
  Json& add(Json element);
  /// Appends a member to an object. It does not replace an existing member, so set each key only
  /// once.
  Json& set(std::string_view key, Json value);
  /// Appends a string member, which is null if `text` is empty. This compiles to far less code in a
  /// module than building a temporary Json at each call.
  Json& set_text(std::string_view key, std::string_view text);

 private:
  class Parser;
  Json(Kind kind, std::string_view text);
  void write(std::string& out, bool pretty, std::size_t depth) const;

  Kind kind_ = Kind::kNull;
  std::string text_;
  Strings keys_;
  std::vector<Json> items_;
};

}  // namespace torch_arch_guard
