#include "cli/commands/log_input.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <ios>
#include <system_error>

#include "common/util/paths.hpp"
#include "common/util/process.hpp"
#include "runtime/support/os.hpp"

namespace torch_arch_guard::cli {

void read_lines(const std::string& path, std::string_view option, logs::LineSplitter& lines) {
  if (path.empty() || path == "-") {
    for (std::string chunk = os::read_input(); !chunk.empty(); chunk = os::read_input())
      lines.feed(chunk);
    return lines.finish();
  }
  std::ifstream file(os::to_path(path), std::ios::binary);
  std::string chunk(1U << 16U, '\0');
  while (file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    lines.feed(std::string_view(chunk).substr(0, static_cast<std::size_t>(file.gcount())));
  }
  // A directory needs a separate check, because libc++ reads a directory as an empty file.
  std::error_code ignored;
  if (!file.eof() || std::filesystem::is_directory(os::to_path(path), ignored)) {
    fail({option, ": ", quote(path.substr(0, 200)),
          os::exists(path) ? " cannot be read as a file" : " does not exist",
          ".\nFix: name a text file, or give - and the text on standard input."});
  }
  lines.finish();
}

void read_file_or_text(const std::string& value, std::string_view option,
                       logs::LineSplitter& lines) {
  const Pieces suffixes = {".log", ".txt", ".out", ".err"};
  const bool looks_like_file =
      value.find_first_of(" \n") == std::string::npos &&
      std::any_of(suffixes.begin(), suffixes.end(),
                  [&](std::string_view one) { return ends_with(value, one); });
  if (value.empty() || value == "-" || looks_like_file || os::exists(value))
    return read_lines(value, option, lines);
  lines.feed(value);
  lines.finish();
}

void peek_at_input(logs::LineSplitter& lines) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kQuiet(1000);
  Clock::duration waited = {};
  for (std::uint64_t seen = 0; waited < std::chrono::seconds(5);) {
    const Clock::time_point start = Clock::now();
    const std::string chunk =
        os::peek_input(seen, seen == 0 ? std::chrono::milliseconds() : kQuiet);
    waited += Clock::now() - start;
    if (chunk.empty()) break;
    seen += chunk.size();
    lines.feed(chunk);
  }
  lines.finish();
}

}  // namespace torch_arch_guard::cli
