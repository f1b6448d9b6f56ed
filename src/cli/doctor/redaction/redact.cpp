#include "cli/doctor/redaction/redact.hpp"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "common/util/directories.hpp"
#include "common/util/shell_commands.hpp"
#include "common/util/strings.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {
namespace {

bool is_slash(char c) { return c == '/' || c == '\\'; }
bool is_control(char c) { return static_cast<unsigned char>(c) < ' '; }
bool ends_word(char c) { return c == ' ' || is_control(c); }
bool is_among(char c, std::string_view characters) {
  return characters.find(c) != std::string_view::npos;
}
bool ends_path(char c) { return ends_word(c) || is_among(c, "'\"`:;,=()<>[]|"); }

bool is_word_character(char c) {
  return is_alphanumeric(c) || is_among(c, "_-") || static_cast<unsigned char>(c) >= 0x80;
}

// Returns whether a path starts at the offset `at`, possibly after an option such as -I, or after
// file://.
bool starts_path(std::string_view text, std::size_t at) {
  std::size_t start = at;
  while (start > 0 && !ends_path(text[start - 1])) --start;
  const std::string_view before = text.substr(start, at - start);
  return trim(before, "/\\").empty() ||
         (before[0] == '-' && std::none_of(before.begin(), before.end(), is_slash));
}

// Replaces each occurrence of `word` for which `should_replace(start, end)` returns true.
template <typename Predicate>
std::string replace_where(const std::string& text, const std::string& word,
                          std::string_view replacement, Predicate should_replace) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    if (at < done || !should_replace(at, at + word.size())) continue;
    append(result, {std::string_view(text).substr(done, at - done), replacement});
    done = at + word.size();
  }
  return result + text.substr(done);
}

// Home stores the offsets in a text of a home directory that was recognised by its parent
// directory, such as /home or C:\Users.
struct Home {
  std::size_t start;  // the start of "/home", or of the drive letter before "\Users"
  std::size_t name;
  std::size_t end;
};

bool is_parent_of_homes(std::string_view directory) {
  const std::string lower = lowercase(directory);
  return is_one_of(trim(lower, "0123456789"), {"home", "homes", "users", "documents and settings"});
}

// Returns the offset at which the user name that starts at the offset `name` ends. A name normally
// ends at a slash or where the path ends. It may contain an apostrophe, and on Windows and macOS
// also spaces.
std::size_t end_of_name(std::string_view text, std::size_t name, bool may_have_spaces) {
  constexpr std::size_t kLongestName = 64;
  std::size_t end = name;
  while (end < text.size() && !is_slash(text[end]) && !ends_path(text[end])) ++end;
  for (std::size_t i = end; i < std::min(text.size(), name + kLongestName); ++i) {
    if (is_slash(text[i])) return ends_path(text[i - 1]) ? end : i;
    const bool fits = text[i] == '\'' || (may_have_spaces && is_among(text[i], " ()"));
    if (ends_path(text[i]) && !fits) break;
  }
  // A trailing full stop ends the sentence, and is not part of the name.
  while (end > name && text[end - 1] == '.') --end;
  return end;
}

std::optional<Home> next_home(std::string_view text, std::size_t from) {
  for (std::size_t slash = text.find_first_of("/\\", from); slash != std::string_view::npos;) {
    const std::size_t first = std::min(text.find_first_not_of("/\\", slash), text.size());
    const std::size_t next = text.find_first_of("/\\", first);
    const std::string_view directory = text.substr(first, next - first);
    const std::size_t name = std::min(text.find_first_not_of("/\\", next), text.size());
    if (next != std::string_view::npos && is_parent_of_homes(directory)) {
      const std::size_t end = end_of_name(text, name, directory[0] < 'a' || text[next] == '\\');
      const bool has_drive =
          slash >= from + 2 && text[slash - 1] == ':' && starts_path(text, slash - 2);
      // The extra slashes of file:// are not part of the home directory.
      const std::size_t start = has_drive ? slash - 2 : text[slash] == '/' ? first - 1 : slash;
      if (end > name) return Home{start, name, end};
    }
    slash = next;
  }
  return std::nullopt;
}

// Replaces each home directory by `~`. If the home directory is in the middle of a path, as in
// /nfs/home/bob, only the user name is replaced.
std::string without_any_home(std::string_view text) {
  std::string result;
  std::size_t done = 0;
  while (const std::optional<Home> home = next_home(text, done)) {
    const bool is_whole = starts_path(text, home->start);
    append(result, {text.substr(done, (is_whole ? home->start : home->name) - done),
                    is_whole ? "~" : "USER"});
    done = home->end;
  }
  return result.append(text.substr(done));
}

std::string percent_encoded(std::string_view path) {
  std::string encoded;
  for (const char c : path) {
    if (is_alphanumeric(c) || is_among(c, "/:._-~")) {
      encoded += c;
      continue;
    }
    encoded += '%';
    for (const char digit : hex_byte(c)) {
      encoded += is_digit(digit) ? digit : static_cast<char>(digit - 'a' + 'A');
    }
  }
  return encoded;
}

void add_home(Identity& identity, std::string home) {
  while (ends_with(home, "/")) home.pop_back();
  if (home.empty()) return;
  identity.users.push_back(name_of(home));
  const std::string windows = shell_path(home, Shell::kCmd);
  for (const std::string& form : {home, printable(home), percent_encoded(home), windows,
                                  replaced(windows, "\\", "\\\\"), replaced(home, "'", "'\\''")}) {
    if (std::count(identity.homes.begin(), identity.homes.end(), form) == 0) {
      identity.homes.push_back(form);
    }
  }
}

}  // namespace

Identity Identity::from_environment() {
  Identity identity;
  for (const char* variable : {"HOME", "USERPROFILE"}) {
    const std::string home = with_slashes(os::environment(variable).value_or(""));
    if (home.empty()) continue;
    add_home(identity, home);
    add_home(identity, real_path(home));
  }
  // The longest paths are replaced first, because one home directory may be inside another.
  std::stable_sort(identity.homes.begin(), identity.homes.end(),
                   [](const std::string& a, const std::string& b) { return a.size() > b.size(); });
  for (const char* variable : {"USER", "USERNAME", "LOGNAME", "SUDO_USER"}) {
    const std::string name = os::environment(variable).value_or("");
    if (!name.empty()) identity.users.push_back(name);
  }
  return identity;
}

void Identity::learn_from(std::string_view line) {
  constexpr std::size_t kMaxUsers = 16;
  for (auto home = next_home(line, 0); home && other_users.size() < kMaxUsers;
       home = next_home(line, home->end)) {
    const std::string name(line.substr(home->name, home->end - home->name));
    // These account names identify no person, and ordinary directories have the same names.
    const bool is_common = is_one_of(name, {"conda", "nvidia", "build", "test", "torch", "python"});
    if (!is_common && std::count(other_users.begin(), other_users.end(), name) == 0) {
      other_users.push_back(name);
    }
  }
}

std::string LogRedactor::next_line(std::string_view line) {
  constexpr std::size_t kKept = 100;
  std::string result = secrets_.next_line(line);
  const std::size_t start = previous_end_.size();
  const std::string joined = previous_end_ + result.substr(0, kKept);
  previous_end_ = result.substr(result.size() - std::min(result.size(), kKept));
  for (auto home = next_home(joined, 0); home && home->start < start;
       home = next_home(joined, home->end)) {
    if (home->end <= start || !is_slash(joined[home->end])) continue;
    // If the user name began on the previous line, only its part on this line is replaced.
    const std::size_t name = std::max(home->name, start);
    return result.replace(name - start, home->end - name, "USER");
  }
  return result;
}

std::string redact(std::string_view text, const Identity& identity) {
  std::string result = without_secrets(text);
  const auto is_whole_path = [&](std::size_t at, std::size_t end) {
    return starts_path(result, at) && !is_word_character(result[end]) &&
           !(result[end] == '.' && is_word_character(result[end + 1]));
  };
  for (const std::string& home : identity.homes) {
    result = replace_where(result, home, "~", is_whole_path);
  }
  result = replace_where(result, "/root", "~", is_whole_path);
  result = without_any_home(result);
  const auto is_word_in_path = [&](std::size_t at, std::size_t end) {
    if ((at > 0 && is_alphanumeric(result[at - 1])) || is_alphanumeric(result[end])) return false;
    while (at > 0 && !ends_word(result[at - 1])) --at;
    while (end < result.size() && !ends_word(result[end])) ++end;
    return result[at] == '~' || result.find_first_of("/\\@", at) < end;
  };
  for (const std::string& user : followed_by(identity.users, identity.other_users)) {
    result = replace_where(result, user, "USER", is_word_in_path);
  }
  return result;
}

}  // namespace torch_arch_guard::doctor
