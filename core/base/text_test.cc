#include "core/base/text.h"

#include <gtest/gtest.h>

#include "core/base/log.h"

namespace weft {
namespace {

TEST(TextTest, OnlyWhatCouldMisleadIsEscaped) {
  EXPECT_EQ(Printable("naïve 模型 🙂 a\\b"), "naïve 模型 🙂 a\\b");
  EXPECT_EQ(Printable("\x1b[2J\r\n\t\x7f"), R"(\x1b[2J\x0d\x0a\x09\x7f)");
  EXPECT_EQ(Printable("a\n\tb\r", Layout::kKeep), "a\n\tb\\x0d");
  EXPECT_EQ(Printable(std::string(1, '\0')), R"(\x00)");
  // A C1 control, and a mark that reverses what follows.
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)");
  // Cut short, too long for its value, a surrogate, and beyond the last character.
  EXPECT_EQ(Printable("\xe6\xa8"), R"(\xe6\xa8)");
  EXPECT_EQ(Printable("\xc0\xaf"), R"(\xc0\xaf)");
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)");
}

TEST(TextTest, AQuotedStringCannotBeLeft) {
  EXPECT_EQ(Quoted("a\"} 1\nb\\"), R"("a\"} 1\\x0ab\\")");
}

// X29
TEST(TextTest, ALogMessageIsOneLine) {
  std::string heard;
  SetLogger([&](LogLevel, std::string_view message) { heard = message; });
  Log(LogLevel::kWarning, "one\ntensorweft: error: two");
  SetLogger(nullptr);
  EXPECT_EQ(heard, "one\\x0atensorweft: error: two");
}

// X29
TEST(TextTest, WithNoLoggerMessagesGoToStandardErrorAlone) {
  ::testing::internal::CaptureStdout();
  ::testing::internal::CaptureStderr();
  Log(LogLevel::kError, "oh");
  const std::string out = ::testing::internal::GetCapturedStdout();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "tensorweft: error: oh\n");
  EXPECT_EQ(out, "");
}

}  // namespace
}  // namespace weft
