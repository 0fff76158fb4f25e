#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/conformance/interpreter.h"
#include "weft.h"

namespace {

using ::testing::HasSubstr;

constexpr char kFolder[] = "tests/conformance/programs/";

std::vector<std::string> ProgramNames() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kFolder)) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string Report(std::string program) {
  char report[2048];
  RunProgram(program.data(), report, sizeof report);
  EXPECT_EQ(weft_live_handles(), 0);
  return report;
}

using Program = ::testing::TestWithParam<std::string>;

TEST_P(Program, Passes) {
  std::ostringstream text;
  ASSERT_TRUE(text << std::ifstream(kFolder + GetParam() + ".txt").rdbuf());
  EXPECT_EQ(Report(text.str()), "");
}

INSTANTIATE_TEST_SUITE_P(C, Program, ::testing::ValuesIn(ProgramNames()),
                         [](const auto& program) { return program.param; });

TEST(Interpreter, TellsValuesApart) {
  for (const std::string pair : {
           "int 1 ; float 1",
           "int 1 ; int 2",
           "float 1 ; float NaN",
           "bool true ; bool false",
           "string a%00b ; string a%00c",
           "int 1 ; list 1 ; int 2 ; list 1",
           "string k ; int 1 ; dict 1 ; string l ; int 1 ; dict 1",
           "tensor int8 2 1 2 ; tensor uint8 2 1 2",
           "tensor int8 2 1 2 ; tensor int8 1x2 1 2",
           "tensor int64 2 1 2 ; tensor int64 2 1 3",
           "tensor float32 1 1 ; tensor float32 1 1.001",
           "tensor float32 1 1 ; tensor float32 1 Infinity",
       }) {
    EXPECT_EQ(Report("\n" + pair + " ; expect"), "line 2: INTERNAL: the values differ") << pair;
  }
}

TEST(Interpreter, FailsAProgramThatDoesNotDoWhatItSays) {
  EXPECT_THAT(Report("fails NOT_FOUND int 1"), HasSubstr("it did not fail"));
  EXPECT_THAT(Report("fails ABORTED op aten::nothing 0"), HasSubstr("NOT_FOUND"));
  EXPECT_THAT(Report("int 1"), HasSubstr("is left"));
  EXPECT_THAT(Report("jump"), HasSubstr("unknown instruction"));
}

}  // namespace
