#include <gtest/gtest.h>

#include "tests/support/subprocess.h"

namespace weft {
namespace {

// O6
TEST(ParameterServerTest, EightUnsynchronisedTrainersLearnTheDigits) {
  const support::Outcome outcome =
      support::Subprocess({"examples/digits/parameter_server"}).Finish();
  ASSERT_EQ(outcome.exit_code, 0) << outcome;
  ASSERT_EQ(outcome.out.size(), 1) << outcome;
  const std::string prefix = "test accuracy: ";
  ASSERT_TRUE(outcome.out[0].starts_with(prefix) && outcome.out[0].ends_with("with 8 trainers"))
      << outcome;
  EXPECT_GE(std::stod(outcome.out[0].substr(prefix.size())), 85);
}

}  // namespace
}  // namespace weft
