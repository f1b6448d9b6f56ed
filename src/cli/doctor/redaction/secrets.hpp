// This header finds passwords and tokens in text. When a part of a URL might be a secret, it is
// treated as one.
#pragma once

#include <string>
#include <string_view>

namespace torch_arch_guard::doctor {

/// Replaces each secret by REDACTED. In a URL, the secrets are the user and password, the query,
/// the fragment, and path segments that look like a token. Elsewhere, a token is recognised by its
/// prefix or by a label before it. Control characters are kept, and end a word as spaces do.
std::string without_secrets(std::string_view text);

/// SecretFilter replaces the secrets in a log line by line, and handles a URL that is wrapped
/// across lines.
class SecretFilter {
 public:
  std::string next_line(std::string_view line);

 private:
  std::string last_word_;  // the previous line's last word, which the next line may continue
};

}  // namespace torch_arch_guard::doctor
