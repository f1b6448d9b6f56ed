// These tests cover which SASS and PTX run on which GPU and driver, and which toolkits build them.
#include "runtime/arch/rules.hpp"

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(Rules, ImagesOnGpus) {
  const struct {
    const char* code;
    const char* gpu;
    Fit fit;
  } cases[] = {
      {"3.7 5.0 6.0 7.0", "7.5", Fit::kNative},
      {"3.7+PTX", "3.5", Fit::kNoCode},
      {"7.5 12.0+PTX", "6.1", Fit::kNoCode},
      {"9.0", "12.0", Fit::kNoCode},
      {"12.0", "12.1", Fit::kNative},
      {"12.0a", "12.1", Fit::kNoCode},
      {"9.0a+PTX", "10.0", Fit::kNoCode},
      {"10.0f", "10.7", Fit::kNative},
      {"compute_100f", "10.3", Fit::kJit},
      {"compute_100f", "12.0", Fit::kNoCode},
      {"10.0", "10.1", Fit::kNoCode},
      {"10.1a", "11.0", Fit::kNative},
      {"11.0", "10.1", Fit::kNative},
      {"10.1", "10.3", Fit::kNoCode},
      {"7.0", "7.2", Fit::kNoCode},
      {"7.2", "7.5", Fit::kNoCode},
      {"6.0", "6.2", Fit::kNoCode},
      {"5.0+PTX", "5.3", Fit::kJit},
      {"8.7", "8.9", Fit::kNoCode},
      {"8.6+PTX", "8.0", Fit::kNoCode},
      {"14.0", "14.3", Fit::kNative},
      {"12.0+PTX", "15.0", Fit::kJit},
  };
  for (const auto& [code, gpu, fit] : cases) {
    EXPECT_EQ(outcome(images(code), cc(gpu), std::nullopt).fit, fit) << code << " on " << gpu;
  }
}

TEST(Rules, OrinDependsOnTheDriver) {
  EXPECT_EQ(outcome(images("8.0"), cc("8.7"), version("12.6")).fit, Fit::kNoCode);
  EXPECT_EQ(outcome(images("8.0"), cc("8.7"), version("13.0")).fit, Fit::kDisputed);
  EXPECT_EQ(outcome(images("8.0"), cc("8.7"), std::nullopt).fit, Fit::kDisputed);
  EXPECT_EQ(outcome(images("8.0"), cc("8.7"), version("13.2")).fit, Fit::kNative);
  EXPECT_EQ(outcome(images("8.7"), cc("8.9"), version("13.1")).fit, Fit::kNoCode);
  EXPECT_EQ(outcome(images("8.7"), cc("8.9"), version("13.2")).fit, Fit::kNative);
  EXPECT_EQ(outcome(images("8.0+PTX"), cc("8.7"), version("13.0")).fit, Fit::kJit);
}

TEST(Rules, PtxMustNotBeNewerThanTheDriver) {
  const Outcome result = outcome(images("8.0+PTX", "13.3"), cc("12.1"), version("13.0"));
  EXPECT_EQ(explain(result, cc("12.1")),
            "its PTX is newer than the driver; it needs driver 610 (CUDA 13.3) or newer");
  EXPECT_EQ(outcome(images("8.0+PTX", "12.6"), cc("9.0"), version("12.5")).fit, Fit::kJit);
  EXPECT_EQ(outcome(images("8.0+PTX", "14.1"), cc("9.0"), version("14.0")).fit, Fit::kPtxTooNew);
  EXPECT_EQ(outcome(images("8.0+PTX", "14.1"), cc("9.0"), version("14.1")).fit, Fit::kJit);
}

TEST(Rules, SassRunsUnderAnyDriverOfItsCudaMajor) {
  const Images code = images("3.5+PTX", "11.8");
  EXPECT_EQ(outcome(code, cc("3.5"), version("11.4"), version("11.8")).fit, Fit::kNative);
  EXPECT_EQ(outcome(code, cc("3.5"), version("10.2"), version("11.8")).fit, Fit::kDriverTooOld);
  EXPECT_EQ(outcome(code, cc("3.5"), version("10.1"), version("10.2")).fit, Fit::kDriverTooOld);
}

TEST(Rules, OnlyTheCompressionOfTheChosenImageCounts) {
  Images code = images("7.0+PTX");
  code[1].compression = Compression::kZstd;
  EXPECT_EQ(outcome(code, cc("7.0"), version("12.2")).fit, Fit::kNative);
  code[0].compression = Compression::kZstd;
  EXPECT_EQ(outcome(code, cc("7.0"), version("12.2")).fit, Fit::kCompressionTooNew);
  EXPECT_EQ(outcome(code, cc("7.0"), version("12.4")).fit, Fit::kNative);
}

TEST(Releases, SayWhichToolkitsKnowAnArch) {
  EXPECT_EQ(toolkits_for(cc("3.5")), "CUDA 11.8 or older");
  EXPECT_EQ(toolkits_for(cc("7.0")), "CUDA 12.9 or older");
  EXPECT_EQ(toolkits_for(cc("12.0")), "CUDA 12.8 or newer");
  EXPECT_EQ(toolkits_for(cc("10.0f")), "CUDA 12.9 or newer");
  EXPECT_EQ(toolkits_for(cc("15.0")), "a newer CUDA");
}

TEST(Releases, ARangeDoesNotHoldTheArchsThatCameLater) {
  const char* const cases[][3] = {{"8.8", "12.9", "13.0"},
                                  {"10.3", "12.8", "12.9"},
                                  {"10.7", "13.3", "13.4"},
                                  {"11.0", "12.9", "13.0"}};
  for (const auto& [arch, before, first] : cases) {
    EXPECT_FALSE(may_build(version(before), cc(arch))) << arch;
    EXPECT_TRUE(may_build(version(first), cc(arch))) << arch;
    EXPECT_EQ(toolkits_for(cc(arch)), concat({"CUDA ", first, " or newer"}));
  }
}

}  // namespace
}  // namespace torch_arch_guard
