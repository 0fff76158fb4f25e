#include "core/ops/testing.h"

namespace weft {
namespace {

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(ReductionTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Sum(x[0]), {3, 37}),
      EXAMPLE(Sum(x[0]), Shape{}),
      EXAMPLE(Sum(x[0], {0}), {7, 19}),
      EXAMPLE(Sum(x[0], {0, 2}, true), {2, 3, 4, 2}),
      EXAMPLE(Mean(x[0], {-1, 1}), {2, 3, 1, 4}),
  });
}

}  // namespace
}  // namespace weft
