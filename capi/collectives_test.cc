#include <gmock/gmock.h>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Collectives : public CTest {
 protected:
  Collectives() {
    std::tie(first_, second_) = Pair();
    StartBoth(first_, second_);
  }

  // The first member does not wait, and the second does. Gives their results one after the other.
  Floats Both(const char* function, const Handles& firsts, const Handles& seconds) {
    const weft_value future = Invoke(first_, function, firsts, /*patience=*/0);
    const Floats second = FloatsOf(Invoke(second_, function, seconds));
    Floats results = FloatsOf(Make(weft_future_wait, future, WEFT_FOREVER));
    results.insert(results.end(), second.begin(), second.end());
    return results;
  }

  weft_worker first_ = 0;
  weft_worker second_ = 0;
};

TEST_F(Collectives, EachKindIsAFunction) {
  const weft_value x = Vector({1, 8});
  const weft_value y = Vector({5, 2});
  const weft_value max = String("max");
  EXPECT_THAT(Both("weft::all_reduce", {x}, {y}), ElementsAre(6, 10, 6, 10));
  EXPECT_THAT(Both("weft::reduce_scatter", {x, max}, {y, max}), ElementsAre(5, 8));
  EXPECT_THAT(Both("weft::all_gather_tensor", {x}, {y}), ElementsAre(1, 8, 5, 2, 1, 8, 5, 2));
  EXPECT_THAT(Both("weft::all_to_all", {x}, {y}), ElementsAre(1, 5, 8, 2));
  EXPECT_THAT(Both("weft::broadcast", {0, Int(1)}, {y, String("worker1")}),
              ElementsAre(5, 2, 5, 2));
}

TEST_F(Collectives, AMismatchFailsBoth) {
  const weft_value future = Invoke(first_, "weft::all_reduce", {Ones({2})}, /*patience=*/0);
  const char* const odd = "\"worker1\" (rank 1) asked for all-reduce (sum) of float32[3]";
  EXPECT_THAT(MessageOf(TryInvoke(second_, "weft::all_reduce", {Ones({3})})), HasSubstr(odd));
  EXPECT_THAT(MessageOf(TryWait(future)), HasSubstr(odd));
}

}  // namespace
}  // namespace weft::capi
