// These tests check how the launcher recognises sources written for old torch releases, raises
// their C++ standard, and finds the first error in a compiler's output.
#include "helper/launcher/shims.hpp"

#include "helper/launcher/standard.hpp"

#include "builders.hpp"
#include "common/toolchain/first_error.hpp"

namespace torch_arch_guard::compile {
namespace {

TEST(Legacy, RaisesEverySpellingOfALowStandard) {
  Strings argv = {"nvcc",      "-std=c++14", "--std", "c++17", "-Xcompiler=-O2,-std=gnu++1z",
                  "-std=c++0x"};
  EXPECT_EQ(raise_standard(argv, 20), "C++14");
  EXPECT_THAT(argv, ElementsAre("nvcc", "-std=c++20", "--std", "c++20",
                                "-Xcompiler=-O2,-std=gnu++20", "-std=c++20"));
  const Strings fine = {"g++",      "-std=c++2a",     "-std=c++2b", "-std=c++23",
                        "-std=c99", "-DX=-std=c++11", "-I/c++14"};
  argv = fine;
  EXPECT_EQ(raise_standard(argv, 20), "");
  EXPECT_EQ(argv, fine);
}

TEST(Legacy, DetectsRemovedNamesInCodeButNotInComments) {
  for (const char* old :
       {"#include <THC/THC.h>", "#define OK(x) AT_CHECK(x)", "f(THCCeilDiv(a, b));",
        "AT_DISPATCH_ALL_TYPES(\n x . type(), \"f\", [&] {});"}) {
    EXPECT_TRUE(uses_removed_names(old)) << old;
  }
  for (const char* recent :
       {"#include <THC/THCAtomics.cuh>", "// AT_CHECK\nint THREADS;", "f(\"THCState\");",
        "AT_DISPATCH_ALL_TYPES(x.scalar_type(), \"f\", [&] { g(x.type(), 1); });"}) {
    EXPECT_FALSE(uses_removed_names(recent)) << recent;
  }
}

TEST(Legacy, DetectsRemovedNamesInCompilerErrors) {
  EXPECT_TRUE(
      error_mentions_removed_name("a.cu:1:10: fatal error: THC/THC.h: No such file or directory"));
  EXPECT_TRUE(
      error_mentions_removed_name("a.cpp:3:3: error: \u2018AT_CHECK\u2019 was not declared"));
  EXPECT_TRUE(error_mentions_removed_name(
      "a.cu(4): error: from \"const at::DeprecatedTypeProperties\" to"));
  EXPECT_FALSE(error_mentions_removed_name(
      "a.cu(2): warning: at::DeprecatedTypeProperties\na.cu(4): error: typo"));
}

TEST(FirstError, SkipsWarningsAndQuotedSource) {
  EXPECT_EQ(first_error("a.cpp:1:1: warning: x\n  1 | f(\": error\");\nIn file included from b.h:\n"
                        "b.h:2:3: error: no\n  2 | no;\n    | ^~\nb.h:3:3: error: nor this\n"),
            "b.h:2:3: error: no\n  2 | no;\n    | ^~");
  EXPECT_EQ(first_error("ptxas info    : 0 bytes\nptxas error   : too much shared data\nok"),
            "ptxas error   : too much shared data");
  EXPECT_EQ(first_error("first\nlast\n"), "last");
  EXPECT_EQ(first_error(""), "");
}

TEST(FirstError, IgnoresColoursAndLinks) {
  EXPECT_EQ(
      first_error("\033[01m\033[Ka.cpp:1:2:\033[m\033[K \033[01;31m\033[Kerror: \033[m\033[Kno "
                  "[\033]8;;https://a\a-Wx\033]8;;\a\033]8;;https://b\033\\]\nlast\n"),
      "a.cpp:1:2: error: no [-Wx]");
  for (const char* cut : {"a\033", "a\033[", "a\033[01;", "a\033]8;;http"}) {
    EXPECT_EQ(without_escapes(cut), "a");
  }
}

}  // namespace
}  // namespace torch_arch_guard::compile
