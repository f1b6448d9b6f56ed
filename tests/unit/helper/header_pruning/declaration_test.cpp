// These tests check the tokenizer and the declaration scanner that header pruning uses.
#include "helper/header_pruning/declaration.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "helper/header_pruning/tokens.hpp"

namespace torch_arch_guard::pruning {
namespace {

StringViews tokens_of(std::string_view text) {
  StringViews words;
  Tokenizer tokens(text);
  for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
    words.push_back(token);
  }
  return words;
}

TEST(Tokenizer, CommentsLiteralsAndNumbersHoldNoNames) {
  EXPECT_EQ(tokens_of("a /* b */ ::c // d \\\n e\n->'\"' \"f\\\"g\" 1'000.5e3f R\"x(h)\" i)x\" j"),
            (StringViews{"a", "::", "c", "->", "j"}));
  EXPECT_EQ(tokens_of("  #define A \\\r\n b\nc # d"),
            (StringViews{"#define A \\\r\n b", "c", "#", "d"}));
  EXPECT_EQ(tokens_of("it's skipped\nnext"), (StringViews{"it", "next"}));
}

TEST(Tokenizer, TerminatesOnTextTruncatedAtAnyPoint) {
  const std::string_view text = "#a \\\n/* b */ \"c\\\"\" R\"x(d)x\" 'e' // f";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_LE(tokens_of(text.substr(0, size)).size(), 2U) << size;
  }
}

TEST(Declaration, ReportsTheDeclaredNames) {
  const std::pair<const char*, StringViews> rows[] = {
      {"inline std::tuple<Tensor, Tensor> cummax(const Tensor& self, long dim = 0)", {"cummax"}},
      {"template <class T, int N = (1 > 2)> struct __attribute__((packed)) Box : Base<T>", {"Box"}},
      {"enum class Kind : char", {"Kind"}},
      {"typedef void (*Handler)(int)", {"Handler"}},
      {"constexpr auto kHalf = ScalarType::Half", {"kHalf"}},
      {"extern int first, second", {"first", "second"}},
      {"using c10::Device", {"Device"}},
      {"using Sizes = ArrayRef<long>", {"Sizes"}},
      {"static_assert(size(a))", {}},
  };
  for (const auto& [head, names] : rows) {
    const Declaration found = read_declaration(tokens_of(head), true);
    EXPECT_EQ(found.names, names) << head;
    EXPECT_FALSE(found.is_implicit) << head;
  }
}

TEST(Declaration, OperatorsSpecialisationsAndMembersAreImplicit) {
  const std::pair<const char*, const char*> rows[] = {
      {"template <> struct type_caster<at::Tensor>", "type_caster"},
      {"template <class T> struct std::hash<Box<T, Tensor>>", "hash"},
      {"inline Tensor operator-(const Scalar& x, const Tensor& y)", ""},
      {"inline long Tensor::size() const", ""},
  };
  for (const auto& [head, extends] : rows) {
    const Declaration found = read_declaration(tokens_of(head), true);
    EXPECT_TRUE(found.is_implicit) << head;
    EXPECT_EQ(found.extends, extends) << head;
    EXPECT_EQ(std::count(found.mentions.begin(), found.mentions.end(), "Tensor"), 1) << head;
  }
}

}  // namespace
}  // namespace torch_arch_guard::pruning
