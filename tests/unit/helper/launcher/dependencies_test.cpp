#include "helper/launcher/dependencies.hpp"

#include <gtest/gtest.h>

namespace torch_arch_guard::compile {
namespace {

TEST(Dependencies, SpellsDirectoriesAsTheBuildToolDoes) {
  const Corrections corrections = {{{"a b/.link", "/my $project"}, {"..", "/top"}}, {}, {}};
  EXPECT_EQ(corrected("a.o : ../a.cu \\\n    a\\ b/.link/../u.h a\\ b/.links/v.h\n", corrections),
            "a.o : /top/a.cu \\\n /my\\ $$project/../u.h \\\n a\\ b/.links/v.h\n");
}

TEST(Dependencies, LeavesTheCacheOutAndAddsWhatWasPrecompiled) {
  const Corrections corrections = {{{".cache", "/cache"}}, {"/cache"}, {"/torch/#1.h"}};
  EXPECT_EQ(corrected("a.o: a.cpp .cache/x.h /cache/y.h\n.cache/x.h:\n/cache/y.h:\n", corrections),
            "a.o: a.cpp \\\n /torch/\\#1.h\n/torch/\\#1.h:\n");
}

TEST(Dependencies, LeavesAloneWhatIsNoRule) { EXPECT_EQ(corrected("", {}), ""); }

}  // namespace
}  // namespace torch_arch_guard::compile
