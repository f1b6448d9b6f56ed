#include "compile/legacy.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "compile/system.hpp"
#include "host/first_error.hpp"
#include "host/folders.hpp"
#include "host/legacy_names.hpp"
#include "host/strings.hpp"
#include "lean/tokens.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::compile {
namespace {

bool is_removed_name(std::string_view token) {
  return std::any_of(std::begin(kRemovedNames), std::end(kRemovedNames),
                     [&](std::string_view start) { return starts_with(token, start); });
}

// torch still ships the two others of THC's that people include.
bool is_removed_header(std::string_view name) {
  if (is_one_of(name, {"THC/THCAtomics.cuh", "THC/THCDeviceUtils.cuh"})) return false;
  return std::any_of(std::begin(kRemovedHeaders), std::end(kRemovedHeaders),
                     [&](std::string_view start) { return starts_with(name, start); });
}

// The header that a directive includes; empty for any other directive.
std::string_view included_name(std::string_view directive) {
  std::string_view rest = trim(directive.substr(1));
  if (!take_prefix(rest, "include")) return "";
  rest = trim(rest);
  return rest.empty() ? rest : rest.substr(1, rest.find_first_of("\">", 1) - 1);
}

}  // namespace

bool uses_removed_names(std::string_view text) {
  lean::Tokens tokens(text);
  std::string_view previous;
  std::string recent;  // the last few tokens, run together
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (lean::is_directive(token)) {
      const std::string_view header = included_name(token);
      const std::string_view body = after(token, "define");
      if (header.empty() ? uses_removed_names(body) : is_removed_header(header)) return true;
    }
    if (starts_with(token, "AT_DISPATCH_") || token == ";" || token == "[") recent.clear();
    if (!recent.empty() || starts_with(token, "AT_DISPATCH_")) recent += token;
    if (token == "lerp" && previous == "float") return true;  // C++20 has taken that name
    previous = token;
    if (is_removed_name(token) || ends_with(recent, ".type(),")) return true;
  }
  return false;
}

bool seems_legacy(const Command& command, const std::string& torch) {
  constexpr std::size_t kMostFiles = 200;
  Strings folders = {""};
  for (std::string_view flag : command.flags) {
    const bool is_others = starts_with(after(flag, "-I"), folder_of(torch));
    if (take_prefix(flag, "-I") && !is_others) folders.emplace_back(flag);
  }
  std::set<std::string> seen = {command.source};
  for (Strings unread = {command.source}; !unread.empty() && seen.size() < kMostFiles;) {
    const std::string text = read_file(unread.back());
    folders[0] = folder_of(real_path(unread.back()));
    unread.pop_back();
    if (uses_removed_names(text)) return true;
    lean::Tokens tokens(text);
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
      if (!lean::is_directive(token) || !contains(token, "\"")) continue;
      const std::string_view name = included_name(token);
      for (const std::string& folder : name.empty() ? Strings() : folders) {
        const std::string path = concat({folder, "/", name});
        if (!os::exists(path)) continue;
        if (seen.insert(real_path(path)).second) unread.push_back(path);
        break;
      }
    }
  }
  return false;
}

bool misses_removed_names(std::string_view output) {
  const std::string error = first_error(output);
  const std::vector<std::string_view> words = split(error, " \n\"'`:;,()<>\xE2\x80\x98\x99");
  return std::any_of(words.begin(), words.end(), [](std::string_view word) {
    return is_removed_name(word) || is_removed_header(word) ||
           is_one_of(word, {"DeprecatedTypeProperties", "lerp"});
  });
}

Strings stand_in_flags(const std::string& folder) {
  return {"-include", folder + "/prelude.hpp", "-isystem", folder + "/last"};
}

std::string explain_lost_api(std::string_view error) {
  if (!has_lost_name(error)) return "";
  return concat({kLostNamesCause, "\nFix: ", kLostNamesFix});
}

}  // namespace torch_arch_guard::compile
