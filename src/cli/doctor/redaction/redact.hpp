#pragma once

#include <string>
#include <string_view>

#include "cli/doctor/redaction/secrets.hpp"
#include "runtime/support/text.hpp"

/// This header takes out of a text what a report that is meant to be posted must not show.
namespace torch_arch_guard::doctor {

/// Identity holds the home directories and the user names that are known.
struct Identity {
  Strings homes;  ///< as named, where its links lead, and as URLs and shells write those
  Strings users;
  Strings other_users = {};  ///< whose home directories a log names

  static Identity from_environment();
  /// Adds to `other_users`, up to a limit.
  void learn_from(std::string_view line);
};

/// Secrets become REDACTED, and anybody's home directory becomes `~`. A user's name becomes `USER`
/// in paths and addresses; elsewhere it is left, since users are also called nvidia and test.
/// Control characters are kept, and end a word as spaces do.
std::string redact(std::string_view text, const Identity& identity);

/// LogRedactor prepares the lines of a log for a report. The log's readers shorten lines and join
/// wrapped ones, after which `redact` could no longer tell a secret. Whole home directories stay
/// for `redact`, as doctor looks for files in them.
class LogRedactor {
 public:
  std::string next_line(std::string_view line);

 private:
  SecretFilter secrets_;
  std::string previous_end_;
};

}  // namespace torch_arch_guard::doctor
