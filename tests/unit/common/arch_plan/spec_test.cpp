// These tests cover parsing and printing arch lists, such as "8.0 8.6+PTX".
#include <random>

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(Spec, EachSyntaxMeansWhatItDoesInItsOwnTool) {
  const char* const cases[][2] = {
      {"8.6", "8.6"},
      {"8.6+PTX", "8.6+PTX"},
      {"86", "8.6+PTX"},
      {"86-real", "8.6"},
      {"86-virtual", "compute_86"},
      {"SM_86", "8.6"},
      {"compute_90a", "compute_90a"},
      {"9.0A;10.0f", "9.0a 10.0f"},
      {"100f-real,120", "10.0f 12.0+PTX"},
      {"12.1", "12.1"},
      {"5.2(5.0)", "5.2"},
      {"5.2(5.0)+PTX", "compute_50 5.2"},
      {"ampere", "8.0 8.6+PTX"},
      {"Ampere+Tegra Kepler", "3.5+PTX 8.7"},
      {"Kepler+Tesla+PTX", "3.7+PTX"},
      {"'7.5  8.6 + ptx';\r\n", "7.5 8.6+PTX"},
      {"['sm_37', 'sm_50', 'compute_50']", "3.7 5.0+PTX"},
      {"\xEF\xBB\xBF\xE2\x80\x9C"
       "8.6\xC2\xA0"
       "7.5\xE2\x80\x9D",
       "7.5 8.6"},
      {"8.6 8.6 sm_86", "8.6"},
      {"14.2", "14.2"},
  };
  for (const auto& [text, meaning] : cases) EXPECT_EQ(to_spec(images(text)), meaning) << text;
}

TEST(Spec, RejectsTypos) {
  for (const char* text : {"8.", "8,6", "8.66", "8.6+PXT", "8.6a", "9.0f", "sm_", "12", "3090",
                           "-86", "5.0(5.2)", "5.2(", "99999999999999", "+PTX", "8.6-fake"}) {
    EXPECT_THAT(error_of([&] { parse_spec(text, "X"); }), HasSubstr("is not an arch")) << text;
  }
  EXPECT_THAT(error_of([] { parse_spec(" ; ", "X"); }), HasSubstr("X names no arch"));
}

TEST(Spec, NamesTheInputTheTypoAndTheFix) {
  EXPECT_EQ(error_of([] { parse_spec("7.5 Amper", "ARCHS"); }),
            "ARCHS is \"7.5 Amper\", but \"Amper\" is not an arch. Did you mean Ampere?\n"
            "Fix: write archs like 8.6, 8.6+PTX, 9.0a, 86-real, sm_86, Ampere or native, separated "
            "by spaces or semicolons.");
}

TEST(Spec, ReadsBackWhatItPrints) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 500; ++round) {
    Images list;
    for (auto left = 1 + random() % 6; left > 0; --left) {
      const int number = static_cast<int>(20 + random() % 130);
      const auto suffix = static_cast<Suffix>(number >= 100 ? random() % 3 : 0);
      insert(list, {static_cast<ImageKind>(random() % 2), {number, suffix}});
    }
    EXPECT_EQ(images(to_spec(list, ";")), list) << to_spec(list);
  }
}

}  // namespace
}  // namespace torch_arch_guard
