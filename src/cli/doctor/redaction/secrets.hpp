#pragma once

#include <string>
#include <string_view>

/// This header finds passwords and tokens in text. In doubt, it takes a part of a URL for one.
namespace torch_arch_guard::doctor {

/// Replaces each secret by REDACTED: a URL's user and password, its query, its fragment, and the
/// parts of its path that look like a token; and tokens that a prefix or a label gives away.
/// Control characters are kept, and end a word as spaces do.
std::string without_secrets(std::string_view text);

/// SecretFilter does the same for the lines of a log, in which a URL may be wrapped.
class SecretFilter {
 public:
  std::string next_line(std::string_view line);

 private:
  std::string last_word_;  // which the next line may continue
};

}  // namespace torch_arch_guard::doctor
