// These tests cover how `run` reads cmake's command line.

#include "helper/intercept/cmake_launcher.hpp"

#include <string_view>

#include "argv.hpp"
#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(CMakeLauncher, FindsDirectoriesOnlyInAConfigureCommand) {
  const auto directories = [](std::string_view line) {
    const CMakeDirectories found = directories_to_configure(argv_of(line));
    return found.source + "|" + found.build;
  };
  EXPECT_EQ(directories("cmake -G Ninja -D A=1 .."), "..|");
  EXPECT_EQ(directories("cmake -S src -Bout -C first.cmake"), "src|out");
  EXPECT_EQ(directories("cmake --preset a"), ".|");
  for (const char* line : {"cmake", "cmake --build out", "cmake -E touch a", "cmake -DA=1 -P x"}) {
    EXPECT_EQ(directories(line), "|") << line;
  }
}

}  // namespace
}  // namespace torch_arch_guard
