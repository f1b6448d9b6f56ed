#include "doctor/redact.hpp"

#include "host/commands.hpp"
#include "host/folders.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::doctor {
namespace {

// Replaces each `word` that is no part of a longer one, where `wanted` says so of its position.
template <typename Predicate>
std::string replace_word(const std::string& text, const std::string& word,
                         std::string_view replacement, Predicate wanted) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool joined = (at > 0 && is_alphanumeric(text[at - 1])) || is_alphanumeric(text[end]);
    if (at < done || joined || !wanted(at, end)) continue;
    append(result, {std::string_view(text).substr(done, at - done), replacement});
    done = end;
  }
  return result + text.substr(done);
}

}  // namespace

Identity Identity::from_environment() {
  Identity identity;
  std::string home =
      with_slashes(os::environment(kOnWindows ? "USERPROFILE" : "HOME").value_or(""));
  while (ends_with(home, "/")) home.pop_back();
  if (!home.empty()) identity = {{real_path(home), home}, {name_of(home)}};
  if (kOnWindows && !home.empty()) identity.homes.push_back(shell_path(home, Shell::kCmd));
  for (const char* variable : {kOnWindows ? "USERNAME" : "USER", "LOGNAME", "SUDO_USER"}) {
    const std::string name = os::environment(variable).value_or("");
    if (!name.empty()) identity.users.push_back(name);
  }
  return identity;
}

std::string redact(std::string_view text, const Identity& identity) {
  std::string result(text);
  for (const std::string& home : identity.homes) {
    result = replace_word(result, home, "~", [](std::size_t, std::size_t) { return true; });
  }
  for (const std::string& user : identity.users) {
    result = replace_word(result, user, "USER", [&](std::size_t at, std::size_t end) {
      const std::size_t start = result.find_last_of(" \n", at) + 1;
      return result.find_first_of("/\\@", start) < result.find_first_of(" \n", end);
    });
  }
  return result;
}

}  // namespace torch_arch_guard::doctor
