// This file reads the arch, the ISA version and the kernel names from PTX source.

#include <array>

#include "cli/inspect/device_image.hpp"

namespace torch_arch_guard {
namespace {

constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table = {};
  for (std::size_t c = 'a'; c <= 'z'; ++c) table[c] = table[c - 'a' + 'A'] = true;
  for (const char c : std::string_view("0123456789_.$"))
    table[static_cast<unsigned char>(c)] = true;
  return table;
}();

// PtxTokens splits PTX source into words and braces, skipping comments and strings.
class PtxTokens {
 public:
  explicit PtxTokens(std::string_view text) : rest_(text) {}

  std::string_view next() {
    while (!rest_.empty()) {
      std::size_t length = 0;
      while (length < rest_.size() && in_word(rest_[length])) ++length;
      if (rest_[0] == '{' || rest_[0] == '}') length = 1;
      const std::string_view token = rest_.substr(0, length);
      rest_.remove_prefix(length);
      if (!token.empty()) return token;
      skip_one();
    }
    return {};
  }

 private:
  // Returns whether `c` can be part of a word. It uses a table for speed, because it may be called
  // for every byte of a gigabyte of PTX.
  static bool in_word(char c) { return kWordCharacters[static_cast<unsigned char>(c)]; }

  void skip_one() {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    if (c == '"') {
      rest_ = after(rest_, "\"");
    } else if (c == '/' && take_prefix(rest_, "/")) {
      rest_ = after(rest_, "\n");
    } else if (c == '/' && take_prefix(rest_, "*")) {
      rest_ = after(rest_, "*/");
    }
  }

  std::string_view rest_;
};

}  // namespace

DeviceImage read_ptx(std::string_view text) {
  PtxTokens tokens(text);
  const std::optional<Version> isa =
      tokens.next() == ".version" ? parse_version(tokens.next()) : std::nullopt;
  const std::optional<Arch> arch =
      tokens.next() == ".target" ? parse_arch(after(tokens.next(), "_")) : std::nullopt;
  if (!isa || !arch) fail({"is corrupt or not PTX: it does not start with .version and .target"});

  DeviceImage ptx = {{ImageKind::kPtx, *arch, *isa}, {}, std::nullopt};
  long long depth = 0;
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    if (token == ".entry") ptx.kernels.emplace_back(tokens.next());
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
  }
  if (depth != 0) fail({"is truncated or corrupt: the braces of its PTX do not match"});
  return ptx;
}

}  // namespace torch_arch_guard
