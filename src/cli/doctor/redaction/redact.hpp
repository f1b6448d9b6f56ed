// This header removes secrets, home directories and user names from text that the user is going to
// post in public.
#pragma once

#include <string>
#include <string_view>

#include "cli/doctor/redaction/secrets.hpp"
#include "runtime/support/text.hpp"

namespace torch_arch_guard::doctor {

/// Identity stores the home directories and user names that `redact` must hide.
struct Identity {
  /// The home directories, each in several forms: as given, with symbolic links resolved, and as
  /// URLs and shells write those paths.
  Strings homes;
  Strings users;
  Strings other_users = {};  ///< the users whose home directories appear in a log

  static Identity from_environment();
  /// Adds the owner of each home directory in the line to `other_users`, up to a limit.
  void learn_from(std::string_view line);
};

/// Returns the text with each secret replaced by REDACTED, and any user's home directory by `~`. A
/// user name becomes `USER` in paths and addresses. Elsewhere the name is kept, because some users
/// have ordinary names such as nvidia and test. Control characters are kept, and end a word as
/// spaces do.
std::string redact(std::string_view text, const Identity& identity);

/// LogRedactor removes secrets from the lines of a log before LogReader sees them. LogReader
/// shortens lines and joins wrapped ones, after which `redact` could no longer recognise a secret.
/// Home directories that are not wrapped are left for `redact`, because doctor looks for files in
/// them.
class LogRedactor {
 public:
  std::string next_line(std::string_view line);

 private:
  SecretFilter secrets_;
  std::string previous_end_;
};

}  // namespace torch_arch_guard::doctor
