// This header splits a JSON array or object into its elements without parsing them, because a
// parsed value can take 40 times the memory of its text.

#pragma once

#include <functional>
#include <string_view>

namespace torch_arch_guard::machine_files {

/// JsonNesting follows the strings and brackets of a JSON text, one character at a time.
class JsonNesting {
 public:
  void take(char c);
  int depth() const { return depth_; }
  bool is_in_string() const { return is_in_string_; }

 private:
  int depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

/// Calls `visit` with the text of each element of an array, or of each `"key": value` of an object.
/// Throws Error unless `text` ends with the bracket that closes its first one.
void for_each_json_part(std::string_view text, const std::function<void(std::string_view)>& visit);

}  // namespace torch_arch_guard::machine_files
