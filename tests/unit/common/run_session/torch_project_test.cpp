// These tests cover how torch is found among the build requirements in a pyproject.toml.

#include "common/run_session/torch_project.hpp"

#include <gtest/gtest.h>

#include <string>

namespace torch_arch_guard {
namespace {

bool lists_torch(const std::string& lines) {
  return lists_torch_as_build_requirement("[build-system]\n" + lines);
}

TEST(BuildRequirements, TorchIsFoundInAnyFormOfRequirement) {
  for (const std::string requirement :
       {"torch", "Torch", "torch>=2.1", "torch == 2.5.*", "torch[optree]",
        "torch; sys_platform == 'linux'", "torch @ file:///torch.whl"}) {
    EXPECT_TRUE(lists_torch("requires = [\"wheel\", \"" + requirement + "\"]")) << requirement;
  }
}

TEST(BuildRequirements, OtherPackagesAreNotTorch) {
  EXPECT_FALSE(lists_torch(R"(requires = ["torchvision"])"));
  EXPECT_FALSE(lists_torch(R"(requires = ["torch-arch-guard", "pytorch", "jax[torch]"])"));
  EXPECT_FALSE(lists_torch("requires = []"));
  EXPECT_FALSE(lists_torch_as_build_requirement(""));
}

TEST(BuildRequirements, OtherKeysAreIgnored) {
  EXPECT_FALSE(lists_torch("requires = ['wheel']\n[project]\ndependencies = ['torch']"));
  EXPECT_FALSE(lists_torch("test-requires = ['torch']"));
  EXPECT_FALSE(lists_torch("requires = 'torch'"));
}

TEST(BuildRequirements, StringsMayHaveEitherKindOfQuote) {
  EXPECT_TRUE(lists_torch("requires=['wheel','torch']"));
  EXPECT_TRUE(lists_torch(R"(requires = ['wheel; os_name == "nt"', "torch"])"));
  EXPECT_FALSE(lists_torch(R"(requires = ["wheel; extra == 'torch'"])"));
}

TEST(BuildRequirements, TheArrayMaySpanLinesWithEitherLineEnding) {
  EXPECT_TRUE(lists_torch("  requires = [\n  'wheel',\n\n  'torch',\n]\n"));
  EXPECT_TRUE(lists_torch("a = 1\r\nrequires = [\r\n  'wheel', # b\r\n  'torch',\r\n]\r\n"));
  EXPECT_FALSE(lists_torch("requires = [\r\n  'wheel',\r\n]\r\nb = ['torch']\r\n"));
}

TEST(BuildRequirements, CommentsAreSkipped) {
  EXPECT_FALSE(lists_torch("# requires = ['torch']"));
  EXPECT_FALSE(lists_torch("requires = [\n  # 'torch',\n  'wheel',\n]"));
  EXPECT_FALSE(lists_torch("requires = ['wheel'] # 'torch'"));
  EXPECT_TRUE(lists_torch("requires = [ # don't pin [yet]\n  'torch',\n]"));
  EXPECT_TRUE(lists_torch("requires = ['a @ file:///a.zip#sha256=0', 'torch']"));
}

TEST(BuildRequirements, TheBracketsOfAnExtraDoNotEndTheArray) {
  EXPECT_TRUE(lists_torch(R"(requires = ["setuptools_scm[toml]>=8", "torch"])"));
}

TEST(BuildRequirements, AnUnterminatedArrayOrStringEndsWithTheFile) {
  for (const char* lines : {"requires =", "requires = [", "requires = ['", "requires = [#",
                            "requires = ['wheel',", "requires = ['wheel, torch]"}) {
    EXPECT_FALSE(lists_torch(lines)) << lines;
  }
  EXPECT_TRUE(lists_torch("requires = ['wheel', 'torch'"));
  EXPECT_TRUE(lists_torch("requires = ['torch"));
}

}  // namespace
}  // namespace torch_arch_guard
