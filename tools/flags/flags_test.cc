#include "tools/flags/flags.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct FlagsTest : testing::Test {
  FlagsTest() {
    flags.Int("-n, --count N", "How many", &count, 1, 8);
    flags.Double("--learning-rate X", "Step size", &rate, 0);
    flags.String("--data FILE", "Input", &data);
    flags.Choice("--transport NAME", "Link", &transport, {"shm", "tcp"});
    flags.Bool("--json", "Print JSON", &json);
  }

  std::string ErrorFor(const Words& arguments) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(flags.Parse(arguments), kUsageError);
    return testing::internal::GetCapturedStderr();
  }

  Flags flags{"tool sub [FLAGS]", "Does things."};
  int count = 0;
  double rate = 0.5;
  std::string data;
  std::string transport = "shm";
  bool json = false;
};

TEST_F(FlagsTest, TakesEverySpelling) {
  for (const Words& arguments :
       {Words{"-n", "3"}, {"-n3"}, {"-n=3"}, {"--count", "3"}, {"--count=3"}}) {
    count = 0;
    EXPECT_EQ(flags.Parse(arguments), std::nullopt);
    EXPECT_EQ(count, 3);
  }
  EXPECT_TRUE(flags.Given("--count"));
  EXPECT_FALSE(flags.Given("--data"));
}

TEST_F(FlagsTest, SetsEveryKindOfValue) {
  EXPECT_EQ(flags.Parse({"--json", "--learning_rate", "1e-3", "--data=a=b", "--transport", "TCP"}),
            std::nullopt);
  EXPECT_TRUE(json);
  EXPECT_EQ(rate, 1e-3);
  EXPECT_EQ(data, "a=b");
  EXPECT_EQ(transport, "tcp");
  EXPECT_EQ(flags.Parse({"--json=false"}), std::nullopt);
  EXPECT_FALSE(json);
}

TEST_F(FlagsTest, OperandsKeepTheirOwnFlags) {
  Words operands;
  flags.Operands(&operands);
  EXPECT_EQ(flags.Parse({"-n", "2", "program", "--help", "--", "-n"}), std::nullopt);
  EXPECT_THAT(operands, ElementsAre("program", "--help", "--", "-n"));
  EXPECT_EQ(flags.Parse({"--", "--json"}), std::nullopt);
  EXPECT_THAT(operands, ElementsAre("--json"));
}

TEST_F(FlagsTest, ErrorsNameTheFlagAndWhatItNeeds) {
  EXPECT_THAT(ErrorFor({"--colour=red"}), HasSubstr("tool sub: unknown flag --colour\n"));
  EXPECT_THAT(ErrorFor({"-n", "9"}), HasSubstr("-n needs a whole number from 1 to 8, not \"9\""));
  EXPECT_THAT(ErrorFor({"-n", "2x"}), HasSubstr("not \"2x\""));
  EXPECT_THAT(ErrorFor({"--learning-rate", "-1"}), HasSubstr("a number of at least 0"));
  EXPECT_THAT(ErrorFor({"--learning-rate=nan"}), HasSubstr("not \"nan\""));
  EXPECT_THAT(ErrorFor({"--learning-rate=inf"}), HasSubstr("not \"inf\""));
  EXPECT_THAT(ErrorFor({"--transport=udp"}), HasSubstr("one of shm, tcp, not \"udp\""));
  EXPECT_THAT(ErrorFor({"--data"}), HasSubstr("--data needs a value"));
  EXPECT_THAT(ErrorFor({"--data", "--json"}), HasSubstr("--data needs a value"));
  EXPECT_THAT(ErrorFor({"--json", "extra"}), HasSubstr("unexpected argument \"extra\""));
}

TEST_F(FlagsTest, HelpShowsOnlyValidDefaults) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(flags.Parse({"--help"}), 0);
  EXPECT_EQ(testing::internal::GetCapturedStdout(), R"(Usage: tool sub [FLAGS]

Does things.

Flags:
  -n, --count N      How many
  --learning-rate X  Step size (default: 0.5)
  --data FILE        Input
  --transport NAME   Link: shm, tcp (default: shm)
  --json             Print JSON
  -h, --help         Show this help
)");
}

TEST(OperandsTest, MayStandAmongFlags) {
  bool quiet = false;
  Words operands;
  Flags flags("tool", "");
  flags.Bool("--quiet", "", &quiet);
  flags.OperandsAmongFlags(&operands);
  EXPECT_EQ(flags.Parse({"a", "--quiet", "-1.5", "--", "--b"}), std::nullopt);
  EXPECT_TRUE(quiet);
  EXPECT_EQ(operands, (Words{"a", "-1.5", "--b"}));
}

}  // namespace
}  // namespace weft
