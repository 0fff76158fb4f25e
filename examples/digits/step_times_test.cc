#include "examples/digits/step_times.h"

#include <gtest/gtest.h>

namespace digits {
namespace {

int64_t MedianOf(std::initializer_list<int64_t> micros) {
  StepTimes times;
  for (const int64_t time : micros) times.Add(std::chrono::microseconds(time));
  EXPECT_EQ(times.count(), std::ssize(micros));
  return times.Median().count();
}

TEST(StepTimesTest, ASlowStepDoesNotMoveTheMedian) {
  EXPECT_EQ(MedianOf({90'000, 171, 169, 173, 170}), 171);
  EXPECT_EQ(MedianOf({5, 5, 5, 7, 9}), 5);
}

TEST(StepTimesTest, KeepsThreeDigits) {
  EXPECT_EQ(MedianOf({999}), 999);
  EXPECT_EQ(MedianOf({1'234'567}), 1'230'000);
}

}  // namespace
}  // namespace digits
