// These tests check how the launcher corrects a compiler's dependency file.
#include "helper/launcher/dependencies.hpp"

#include <gtest/gtest.h>

namespace torch_arch_guard::compile {
namespace {

TEST(Dependencies, ReplacesAliasesWithTheRealDirectories) {
  const DependencyCorrections corrections = {
      {{"a b/.link", "/my $project"}, {"..", "/top"}}, {}, {}};
  EXPECT_EQ(correct_dependency_rules("a.o : ../a.cu \\\n    a\\ b/.link/../u.h a\\ b/.links/v.h\n",
                                     corrections),
            "a.o : /top/a.cu \\\n /my\\ $$project/../u.h \\\n a\\ b/.links/v.h\n");
}

TEST(Dependencies, LeavesTheCacheOutAndAddsWhatWasPrecompiled) {
  const DependencyCorrections corrections = {{{".cache", "/cache"}}, {"/cache"}, {"/torch/#1.h"}};
  EXPECT_EQ(correct_dependency_rules("a.o: a.cpp .cache/x.h /cache/y.h\n.cache/x.h:\n/cache/y.h:\n",
                                     corrections),
            "a.o: a.cpp \\\n /torch/\\#1.h\n/torch/\\#1.h:\n");
}

TEST(Dependencies, LeavesTextWithoutARuleUnchanged) {
  EXPECT_EQ(correct_dependency_rules("", {}), "");
}

}  // namespace
}  // namespace torch_arch_guard::compile
