// These tests cover reading and writing JSON, and escaping untrusted text.
#include "runtime/support/json.hpp"

#include "builders.hpp"

namespace torch_arch_guard {
namespace {

TEST(Json, ReadsAndWritesEveryKind) {
  const Json json =
      Json::parse(R"( {"a": [1, -2.5e3, true, null], "b": "\u00e9\ud83d\ude00\n\/"} )");
  EXPECT_EQ(json["b"].text(), "é😀\n/");
  EXPECT_TRUE(json["absent"].is_null());
  EXPECT_EQ(json.dump(), R"({"a": [1, -2.5e3, true, null], "b": "é😀\n/"})");
}

TEST(Json, RejectsWhatIsNotJson) {
  for (const std::string& text :
       {std::string(100000, '['), std::string("{\"a\" 1}"), std::string("01"), std::string("[1,]"),
        std::string("\"\\ud800\""), std::string()}) {
    EXPECT_THAT(error_of([&] { Json::parse(text); }), HasSubstr("invalid JSON"));
  }
}

TEST(Text, UntrustedBytesStayHarmless) {
  EXPECT_EQ(Json("a\x1B\xFF\"").dump(), R"("a\u001b\ufffd\"")");
  EXPECT_EQ(printable("é\x1B[2J\n\xFF\xC2\x9B"), R"(é\x1b[2J\x0a\xff\xc2\x9b)");
}

}  // namespace
}  // namespace torch_arch_guard
