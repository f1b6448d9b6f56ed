// These tests cover decoding UTF-8 and UTF-16 text.
#include "common/util/encoding.hpp"

#include <gtest/gtest.h>

#include "runtime/support/text.hpp"

namespace torch_arch_guard {
namespace {

using namespace std::string_literals;

const char* const kLittle = "\xFF\xFE";

TEST(DecodeText, TheByteOrderMarkDecides) {
  EXPECT_EQ(decode_text(kLittle + "8\0\xE9\0\x22\x21\x3D\xD8\x00\xDE"s), "8é™😀");
  EXPECT_EQ(decode_text("\xFE\xFF\0\x38\0\xE9\x21\x22\xD8\x3D\xDE\x00"s), "8é™😀");
  EXPECT_EQ(decode_text("\xEF\xBB\xBF\x38é"), "8é");
  EXPECT_EQ(decode_text(kLittle), "");
}

TEST(DecodeText, TheEdgesOfTheSurrogates) {
  EXPECT_EQ(decode_text(kLittle + "\xFF\xD7\x00\xE0"s), "\xED\x9F\xBF\xEE\x80\x80");
  EXPECT_EQ(decode_text(kLittle + "\x00\xD8\x00\xDC\xFF\xDB\xFF\xDF"s),
            "\xF0\x90\x80\x80\xF4\x8F\xBF\xBF");
  EXPECT_EQ(decode_log(kLittle + "\x3D\xD8\x3D\xD8\x00\xDE"s), "😀");
}

TEST(DecodeText, WhatIsRefusedInAFileIsSkippedInALog) {
  for (const std::string& bytes : {
           "o\0k\0"s,                        // no byte-order mark
           kLittle + "o\0k\0!"s,             // half a code unit
           kLittle + "o\0k\0\x3D\xD8"s,      // a lone high surrogate
           kLittle + "\x00\xDEo\0k\0"s,      // a lone low surrogate
           kLittle + "\0\0o\0\0\0k\0\0\0"s,  // UTF-32
       }) {
    EXPECT_THROW(decode_text(bytes), Error) << printable(bytes);
    EXPECT_TRUE(contains(decode_log(bytes), "ok")) << printable(bytes);
  }
  EXPECT_THROW(decode_text(kLittle + "8.6"s), Error);  // after a shell dropped the zeros
}

}  // namespace
}  // namespace torch_arch_guard
