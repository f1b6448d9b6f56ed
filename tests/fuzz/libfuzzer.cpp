// This file is libFuzzer's entry point. The variable FUZZ_TARGET names the parser to fuzz.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const target = std::getenv("FUZZ_TARGET");
  fuzz(target == nullptr ? "" : target, {reinterpret_cast<const char*>(data), size});
  return 0;
}
