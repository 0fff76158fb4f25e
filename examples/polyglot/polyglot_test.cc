#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

#include "tests/support/subprocess.h"
#include "tests/training/curves.h"

namespace weft {
namespace {

TEST(PolyglotTest, ThreeLanguagesFollowPyTorchsCurve) {
  const std::string path = ::testing::TempDir() + "/losses.txt";
  const support::Outcome outcome =
      support::Subprocess({"examples/polyglot/polyglot", "--losses", path}).Finish();
  ASSERT_EQ(outcome.exit_code, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out,
              ::testing::IsSupersetOf({"fc1 is on go", "fc2 is on java", "fc3 is on cpp"}));
  std::ifstream losses(path);
  EXPECT_TRUE(curves::LossesMatch(curves::BasicRuns().front(),
                                  {std::istream_iterator<double>(losses), {}}));
}

}  // namespace
}  // namespace weft
