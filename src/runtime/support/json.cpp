#include "runtime/support/json.hpp"

#include <algorithm>
#include <utility>

namespace torch_arch_guard {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscapedCharacters = "\"\\\b\f\n\r\t/";

void write_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const std::size_t escape = kEscapedCharacters.find(text[0]);
    if (length == 0) {
      out += "\\ufffd";
    } else if (escape != std::string_view::npos && text[0] != '/') {
      append(out, {"\\", kEscapeLetters.substr(escape, 1)});
    } else if (static_cast<unsigned char>(text[0]) < 0x20 || text[0] == 0x7F) {
      append(out, {"\\u00", hex_byte(text[0])});
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

}  // namespace

class Json::Parser {
 public:
  explicit Parser(std::string_view text) : size_(text.size()), rest_(text) {}

  Json document() {
    Json result = value(0);
    skip_space();
    if (!rest_.empty()) expected("the end");
    return result;
  }

 private:
  static constexpr int kDeepest = 64;

  [[noreturn]] void expected(std::string_view what) const {
    const auto offset = static_cast<long long>(size_ - rest_.size());
    fail({"invalid JSON: expected ", what, " at byte ", decimal(offset)});
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_space();
    return take_prefix(rest_, token);
  }

  Json value(int depth) {
    if (depth > kDeepest) expected("less nesting");
    if (take("null")) return {};
    if (take("true")) return boolean(true);
    if (take("false")) return boolean(false);
    if (take("\"")) return string();
    if (take("[")) return members(array(), "]", depth);
    if (take("{")) return members(object(), "}", depth);
    return number();
  }

  Json members(Json result, std::string_view close, int depth) {
    if (take(close)) return result;
    do {
      if (result.kind_ == Kind::kObject) {
        if (!take("\"")) expected("a key");
        result.keys_.push_back(string());
        if (!take(":")) expected(":");
      }
      result.add(value(depth + 1));
    } while (take(","));
    if (!take(close)) expected(close);
    return result;
  }

  void digits() {
    if (rest_.empty() || !is_digit(rest_[0])) expected("a value");
    rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
  }

  Json number() {
    const std::string_view start = rest_;
    take_prefix(rest_, "-");
    if (!take_prefix(rest_, "0")) digits();
    if (take_prefix(rest_, ".")) digits();
    if (take_prefix(rest_, "e") || take_prefix(rest_, "E")) {
      if (!take_prefix(rest_, "+")) take_prefix(rest_, "-");
      digits();
    }
    return {Kind::kNumber, start.substr(0, start.size() - rest_.size())};
  }

  char next() {
    if (rest_.empty()) expected("a closing quote");
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  unsigned code_unit() {
    unsigned code = 0;
    for (int i = 0; i < 4; ++i) {
      const std::size_t digit = std::string_view("0123456789abcdefABCDEF").find(next());
      if (digit == std::string_view::npos) expected("a hexadecimal digit");
      code = code * 16 + static_cast<unsigned>(digit < 16 ? digit : digit - 6);
    }
    return code;
  }

  unsigned code_point() {
    const unsigned high = code_unit();
    if (high < 0xD800 || high > 0xDFFF) return high;
    const unsigned low = high < 0xDC00 && take_prefix(rest_, "\\u") ? code_unit() : 0;
    if (low < 0xDC00 || low > 0xDFFF) expected("a surrogate pair");
    return 0x10000 + ((high - 0xD800) << 10U) + (low - 0xDC00);
  }

  std::string string() {
    std::string text;
    for (char c = next(); c != '"'; c = next()) {
      if (c != '\\') {
        text += c;
      } else if (take_prefix(rest_, "u")) {
        append_utf8(text, code_point());
      } else {
        const std::size_t escape = kEscapeLetters.find(next());
        if (escape == std::string_view::npos) expected("an escape sequence");
        text += kEscapedCharacters[escape];
      }
    }
    return text;
  }

  std::size_t size_;
  std::string_view rest_;
};

Json::Json(Kind kind, std::string_view text) : kind_(kind), text_(text) {}
Json::Json(std::string_view text) : Json(Kind::kString, text) {}

Json::Json(const Strings& texts) : kind_(Kind::kArray) {
  for (const std::string& text : texts) add(text);
}

Json Json::boolean(bool value) { return {Kind::kBoolean, value ? "true" : "false"}; }
Json Json::number(long long value) { return {Kind::kNumber, decimal(value)}; }
Json Json::array() { return {Kind::kArray, ""}; }
Json Json::object() { return {Kind::kObject, ""}; }
Json Json::optional(std::string_view text) { return text.empty() ? Json() : Json(text); }
Json Json::parse(std::string_view text) { return Parser(text).document(); }

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    if (keys_[i] == key) return items_[i];
  }
  return null;
}

Json& Json::add(Json element) {
  items_.push_back(std::move(element));
  return *this;
}

Json& Json::set(std::string_view key, Json value) {
  keys_.emplace_back(key);
  return add(std::move(value));
}

Json& Json::set_text(std::string_view key, std::string_view text) {
  return set(key, optional(text));
}

std::string Json::dump(bool pretty) const {
  std::string out;
  write(out, pretty, 0);
  return out;
}

void Json::write(std::string& out, bool pretty, std::size_t depth) const {
  if (kind_ == Kind::kString) {
    write_json_string(out, text_);
    return;
  }
  if (kind_ != Kind::kArray && kind_ != Kind::kObject) {
    out += is_null() ? "null" : text_.c_str();
    return;
  }
  out += kind_ == Kind::kArray ? '[' : '{';
  for (std::size_t i = 0; i < items_.size(); ++i) {
    if (i > 0) out += pretty ? "," : ", ";
    if (pretty) out += padded("\n", 2 * depth + 3);
    if (kind_ == Kind::kObject) {
      write_json_string(out, keys_[i]);
      out += ": ";
    }
    items_[i].write(out, pretty, depth + 1);
  }
  if (pretty && !items_.empty()) out += padded("\n", 2 * depth + 1);
  out += kind_ == Kind::kArray ? ']' : '}';
}

}  // namespace torch_arch_guard
