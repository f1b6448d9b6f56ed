// This program feeds a parser random mutations of some files, as a quick and repeatable fuzzer.
// Usage: mutate TARGET COUNT SEED_FILE...
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "runtime/binary/source.hpp"
#include "targets.hpp"

namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
    // Headers and tables lie at the two ends of a file.
    const std::size_t near = random() % std::min<std::size_t>(bytes.size(), 512);
    const std::size_t places[] = {near, bytes.size() - 1 - near, random() % bytes.size()};
    const std::size_t at = places[random() % 3];
    const std::size_t length = std::min<std::size_t>(1 + random() % 8, bytes.size() - at);
    const auto edit = random() % 16;
    if (edit == 0) {
      bytes.resize(at);
    } else if (edit < 6) {
      bytes.replace(at, length, length, edit % 2 == 0 ? '\0' : '\xFF');
    } else {
      bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an escape is a finding
  if (argc < 4) return 2;
  std::mt19937 random(2026);  // NOLINT(bugprone-random-generator-seed)
  int runs = 0;
  for (int i = 3; i < argc; ++i) {
    const std::string seed = torch_arch_guard::read_text(argv[i]);
    for (int left = std::stoi(argv[2]); left > 0 && !seed.empty(); --left, ++runs) {
      // A string has spare capacity, in which ASan would miss a read past the end.
      const std::string text = mutated(seed, random);
      const std::vector<char> exact(text.begin(), text.end());
      fuzz(argv[1], {exact.data(), exact.size()});
    }
  }
  std::printf("%d\n", runs);
}
