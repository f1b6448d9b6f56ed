#include "cli/doctor/redaction/secrets.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "common/util/strings.hpp"

namespace torch_arch_guard::doctor {
namespace {

constexpr std::size_t npos = std::string_view::npos;
// Prose or shell syntax may put these characters directly after a URL.
constexpr std::string_view kClosers = "'\"`>)]},.;:!?";
// These characters end the authority (user, host and port) of a URL. The backslash is included
// because JSON may write a slash as \/.
constexpr std::string_view kAuthorityEnds = "/\\?#";

bool is_separator(char c) { return static_cast<unsigned char>(c) <= ' '; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_name_character(char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; }

template <typename Test>
std::string_view leading(std::string_view text, Test test) {
  const auto length = std::find_if_not(text.begin(), text.end(), test) - text.begin();
  return text.substr(0, static_cast<std::size_t>(length));
}

std::string_view first_word(std::string_view text) {
  return leading(text, [](char c) { return !is_separator(c); });
}

std::string_view without_closers(std::string_view word) {
  return word.substr(0, word.find_last_not_of(kClosers) + 1);
}

bool ends_with_any(std::string_view text, Pieces ends) {
  return std::any_of(ends.begin(), ends.end(), [&](auto end) { return ends_with(text, end); });
}

bool is_number(std::string_view text) { return !text.empty() && leading(text, is_digit) == text; }

// Returns whether the name looks like a host, such as "example.org" or "10.0.0.1". A revision such
// as "v1.0" or "main", which may follow an @ in a git URL, does not.
bool is_dotted_host(std::string_view name) {
  const std::vector<std::string_view> labels = split(name, ".");
  if (labels.size() == 4 && std::all_of(labels.begin(), labels.end(), is_number)) return true;
  return labels.size() > 1 && labels.back().size() > 1 &&
         std::none_of(labels.back().begin(), labels.back().end(), is_digit);
}

bool starts_with_host(std::string_view text) {
  const std::string_view name = leading(text, is_name_character);
  return is_dotted_host(name) &&
         without_closers(text.substr(name.size(), 1)).find_first_not_of(kAuthorityEnds) == npos;
}

// Returns whether the text is a host with an optional port. Callers treat anything else as a user
// and a password whose closing @ has not been seen.
bool is_authority(std::string_view text) {
  if (starts_with(text, "[")) return true;  // An IPv6 address is written in brackets.
  text.remove_prefix(leading(text, is_name_character).size());
  if (take_prefix(text, ":") && !take_number(text)) return text.empty();
  return text.empty() || contains("'\"`>)],", text.substr(0, 1));
}

// Returns the offset of the last @ that is followed by a host name, or npos. The first @ would not
// do, because a password may itself contain @, /, ? and #.
std::size_t last_at_before_host(std::string_view text) {
  for (std::size_t at = text.rfind('@'); at != npos; at = text.substr(0, at).rfind('@')) {
    if (starts_with_host(text.substr(at + 1))) return at;
  }
  return npos;
}

// Returns whether the text starts like a token of GitLab, GitHub, PyPI, Slack, Hugging Face or AWS,
// or like a JSON web token.
bool has_token_prefix(std::string_view text) {
  const Pieces prefixes = {"glpat-",   "gldt-", "glcbt-", "glptt-", "ghp_",
                           "gho_",     "ghs_",  "ghu_",   "ghr_",   "github_pat_",
                           "pypi-AgE", "xoxb-", "xoxp-",  "eyJhbGc"};
  if (std::any_of(prefixes.begin(), prefixes.end(),
                  [&](auto prefix) { return starts_with(text, prefix); })) {
    return true;
  }
  // These prefixes need a long alphanumeric tail, because ordinary names such as hf_hub_download
  // start the same way.
  return (take_prefix(text, "hf_") || take_prefix(text, "AKIA") || take_prefix(text, "ASIA")) &&
         leading(text, is_alphanumeric).size() >= 16;
}

// Returns whether a path segment looks like a token: a UUID, or a long run that contains digits or
// has too many capitals to be CamelCase.
bool looks_random(std::string_view segment) {
  constexpr std::size_t kShortestUuid = 32;
  constexpr std::size_t kShortestRun = 12;
  if (segment.size() >= kShortestUuid && segment.find_first_not_of("0123456789abcdef-") == npos) {
    return true;
  }
  const auto is_random = [](std::string_view run) {
    const auto digits = std::count_if(run.begin(), run.end(), is_digit);
    const auto capitals = std::count_if(run.begin(), run.end(), is_upper);
    return run.size() >= kShortestRun &&
           (digits > 0 || 4 * static_cast<std::size_t>(capitals) >= run.size());
  };
  const std::vector<std::string_view> runs = split(segment, "-_.+%");
  // URL-safe Base64 contains - and _, which split a token into short runs, so the whole segment is
  // tested too.
  const bool has_all_kinds = std::any_of(segment.begin(), segment.end(), is_digit) &&
                             std::any_of(segment.begin(), segment.end(), is_lower) &&
                             std::count_if(segment.begin(), segment.end(), is_upper) >= 6;
  return has_all_kinds || std::any_of(runs.begin(), runs.end(), is_random);
}

bool names_secret(std::string_view name) {
  const std::string lower = lowercase(name);
  return is_one_of(lower, {"sig", "pwd", "auth"}) ||
         ends_with_any(lower, {"token", "password", "passwd", "secret", "signature", "credential",
                               "apikey", "api_key", "api-key", "access_key", "secret_key"});
}

// SecretFinder marks the characters of a text that belong to a secret.
class SecretFinder {
 public:
  explicit SecretFinder(std::string_view text) : text_(text), is_secret_(text.size()) {
    std::string_view previous;
    for (std::size_t at = 0; at < text.size(); at += previous.size()) {
      at += leading(text.substr(at), is_separator).size();
      const std::string_view word = first_word(text.substr(at));
      read_word(without_closers(word), previous);
      previous = word;
    }
  }

  // Returns the text from the offset `start` on, with each secret replaced by REDACTED.
  std::string redacted(std::size_t start = 0) const {
    std::string result;
    for (std::size_t i = start; i < text_.size(); ++i) {
      if (!is_secret_[i]) {
        result += text_[i];
      } else if (i == start || !is_secret_[i - 1]) {
        result += "REDACTED";
      }
    }
    return result;
  }

 private:
  // Everything past this length in a URL is redacted without being parsed, because parsing takes
  // quadratic time.
  static constexpr std::size_t kLongestUrl = 4096;

  std::size_t offset_of(std::string_view part) const {
    return static_cast<std::size_t>(part.data() - text_.data());
  }

  void mark(std::string_view part) {
    if (part.empty()) return;
    std::fill_n(is_secret_.begin() + static_cast<std::ptrdiff_t>(offset_of(part)), part.size(),
                true);
  }

  void read_word(std::string_view word, std::string_view previous) {
    const std::string lower = lowercase(word);
    if (word.size() > kLongestUrl && (contains(word, "://") || contains(word, "@"))) {
      mark(word.substr(kLongestUrl));
      word = word.substr(0, kLongestUrl);
    }
    std::size_t first_url = npos;
    for (const std::string_view marker : {"://", ":\\/\\/"}) {
      for (std::size_t at = word.find(marker); at != npos; at = word.find(marker, at + 1)) {
        first_url = std::min(first_url, at);
        if (!ends_with(word.substr(0, at), "file")) read_url(word.substr(at + marker.size()));
      }
    }
    // A URL that is percent-encoded, once or twice, is a parameter inside another URL. Everything
    // after its scheme is redacted.
    for (const std::string_view marker : {"%3a%2f%2f", "%253a%252f%252f", ":%2f%2f", "%3a//"}) {
      const std::size_t at = lower.find(marker);
      if (at != npos) mark(word.substr(std::min(word.size(), at + marker.size())));
    }
    read_outside_url(word.substr(0, first_url));
    read_tokens(word);
    // urllib3 prints a URL without its host, as in "Max retries exceeded with url: /path?query".
    if (previous == "url:" && starts_with(word, "/")) read_path(word, "");
    const std::string label = lowercase(trim(previous, "'\""));
    // The previous word may be a key of a Python dict or a JSON object.
    std::string_view key = label;
    const bool is_key = take_suffix(key, "':") || take_suffix(key, "\":");
    if (is_key && names_secret(key.substr(key.find_last_of("'\"") + 1))) mark(trim(word, "'\""));
    if (is_one_of(label, {"bearer", "--password", "--token", "private-token:", "job-token:"}) ||
        follows_scheme_) {
      mark(word);
    }
    // After "Authorization:", this word is a scheme such as "Basic", and the next word is the
    // secret.
    follows_scheme_ = ends_with(label, "authorization:");
  }

  // Marks the secrets in a URL. `url` starts just after the "://".
  void read_url(std::string_view url) {
    std::string_view authority = url.substr(0, url.find_first_of(kAuthorityEnds));
    std::size_t at = last_at_before_host(url);
    if (const std::size_t inside = authority.rfind('@');
        at == npos || (inside != npos && at < inside)) {
      at = inside;
    }
    // In a URL such as me:123/abc@host, the text that looks like a port is the start of a password.
    const std::size_t colon = authority.find(':');
    const bool may_be_user = colon != npos && !is_dotted_host(authority.substr(0, colon));
    if (at == npos && (may_be_user || !is_authority(authority))) at = url.rfind('@');
    if (at != npos) {
      if (url.substr(0, at) != "git") mark(url.substr(0, at));
      url.remove_prefix(at + 1);
      authority = url.substr(0, url.find_first_of(kAuthorityEnds));
    }
    // If the URL was truncated or wrapped before its @, the text that looks like a host is really a
    // user or a password.
    const std::string_view name = leading(authority, is_name_character);
    const bool is_cut = authority == url && !is_dotted_host(name) && name != "localhost";
    if (!is_authority(authority) || (is_cut && !starts_with(url, "["))) {
      mark(url);
      read_password_with_spaces(url);
      return;
    }
    read_path(url.substr(authority.size()), name);
  }

  void read_password_with_spaces(std::string_view start) {
    constexpr std::size_t kLongestPassword = 100;
    const std::string_view rest = leading(text_.substr(offset_of(start), kLongestPassword),
                                          [](char c) { return c == ' ' || !is_separator(c); });
    const std::size_t at = rest.find('@', start.size());
    if (at != npos && starts_with_host(first_word(text_.substr(offset_of(rest) + at + 1)))) {
      mark(rest.substr(0, at));
    }
  }

  void read_path(std::string_view path, std::string_view host) {
    if (const std::size_t end = path.find_first_of("?#"); end != npos) {
      const std::string_view rest = path.substr(end + 1);
      const std::vector<std::string_view> fields = split(rest, "&?#");
      const auto is_pip_parameter = [](std::string_view field) {
        return is_one_of(field.substr(0, field.find('=')), {"egg", "subdirectory", "sha256"});
      };
      if (path[end] == '?' || !std::all_of(fields.begin(), fields.end(), is_pip_parameter))
        mark(rest);
      path = path.substr(0, end);
    }
    // Gemfury and Cloudsmith put a token in the first path segment, and conda servers put one after
    // /t/.
    bool is_token = ends_with_any(host, {".fury.io", ".cloudsmith.io"});
    for (const std::string_view whole : split(path, "/\\")) {
      // A git revision after an @ is not a secret, although it may look random.
      const std::string_view segment = whole.substr(0, whole.find('@'));
      const bool is_file =
          ends_with_any(segment, {".whl", ".tar.gz", ".conda", ".tar.bz2", ".git"});
      if (is_token || (!is_file && looks_random(segment))) mark(segment);
      if (const std::size_t at = whole.find_first_of(";=&"); at != npos) mark(whole.substr(at + 1));
      if (const std::size_t at = lowercase(whole).find("%3f"); at != npos) mark(whole.substr(at));
      is_token = names_secret(segment) || is_one_of(segment, {"t", "key", "priv", "tokens"});
    }
  }

  // Marks the secrets in a URL that has no scheme: an scp-style address, or the remainder of a
  // truncated URL.
  void read_outside_url(std::string_view word) {
    for (std::size_t at = word.find('@'); at != npos; at = word.find('@', at + 1)) {
      const std::string_view user = trim(word.substr(0, at), "'\"`<([");
      const std::string_view host = leading(word.substr(at + 1), is_name_character);
      const std::string_view next = word.substr(at + 1 + host.size(), 1);
      // Not every @ marks an address: versioned symbols are written name@VERSION, and pip accepts
      // name@git+https://host.
      const bool has_path = next == ":" || next == "/";
      const bool is_file = starts_with(user, "/");
      const bool has_password = contains(user, ":") && !contains(user, "::") && !is_file;
      const bool is_address =
          has_password || (is_dotted_host(host) ? has_path || next.empty() : has_path && !is_file);
      if (is_address && !host.empty() && user != "git" && !ends_with(user, "@git")) mark(user);
    }
    const std::size_t query = word.find_first_of("?&");
    if (query != npos && contains(word.substr(query), "=")) mark(word.substr(query + 1));
    // An anaconda.org token is two letters, a dash and a UUID.
    const std::string_view token = after(word, "/t/");
    if (token.size() > 3 && token[2] == '-') mark(token.substr(0, token.find('/')));
  }

  void read_tokens(std::string_view word) {
    for (std::size_t at = 0; at < word.size();) {
      const std::string_view name = leading(word.substr(at), is_name_character);
      if (has_token_prefix(name)) mark(name);
      at += name.size() + 1;
      if (at < word.size() && word[at - 1] == '=' && names_secret(name)) {
        return mark(word.substr(at));
      }
    }
  }

  std::string_view text_;
  std::vector<bool> is_secret_;
  bool follows_scheme_ = false;
};

// Returns whether the line starts a new message, and so does not continue a URL from the previous
// line. Such a line starts with a capitalised word, an exception's name, "file.cu:1:", or a word
// that tools often start messages with. Redacting that word could hide the message.
bool starts_new_message(std::string_view line) {
  const std::string_view word = first_word(line);
  const std::string_view name = without_closers(word);
  if (name.empty() || word.find_first_of("=&@%?") != npos) return name.empty();
  const bool is_label = ends_with(word, ":") && name.size() + 1 == word.size();
  const bool is_capitalised = name.size() > 3 && is_upper(name[0]) &&
                              leading(name.substr(1), is_lower).size() + 1 == name.size();
  return is_capitalised || (is_label && name.find_first_of("/.") != npos) ||
         ends_with_any(name, {"Error", "Exception", "Warning"}) ||
         is_one_of(lowercase(name),
                   {"error",  "fatal", "warning", "failed", "no",   "not",   "undefined",
                    "cannot", "could", "unable",  "raise",  "cuda", "cudnn", "cmake",
                    "nvcc",   "ptxas", "nvidia",  "gpu",    "gcc",  "os",    "pytorch"});
}

}  // namespace

std::string without_secrets(std::string_view text) { return SecretFinder(text).redacted(); }

std::string SecretFilter::next_line(std::string_view line) {
  constexpr std::size_t kLongestKept = 2000;
  const bool is_unfinished = ends_with_any(last_word_, {"=", "http:", "https:", ":/"});
  const bool ends_in_url =
      contains(last_word_, "://") && !ends_with_any(last_word_, {"'", "\"", ">", ")"});
  const bool continues = is_unfinished || (ends_in_url && !starts_new_message(line));
  std::string joined = continues ? last_word_ : "";
  const std::size_t start = joined.size();
  joined += line;
  // A continued line is redacted both as a continuation and on its own, so that a wrong guess about
  // the wrapping can only hide more.
  std::string result = SecretFinder(joined).redacted(start);
  if (continues) result = without_secrets(result);
  last_word_ = joined.substr(joined.find_last_of(" \t") + 1, kLongestKept);
  return result;
}

}  // namespace torch_arch_guard::doctor
