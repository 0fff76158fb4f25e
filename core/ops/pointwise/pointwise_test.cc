#include "core/ops/testing.h"

namespace weft {
namespace {

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(PointwiseTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(x[0] + x[1], {3, 19}, {19}),
      EXAMPLE(Add(x[0], x[1], 2.5), {3, 1, 2}, {4, 1}),
      EXAMPLE(Sub(x[0], x[1], 3), {}, {2, 3}),
      EXAMPLE(x[0] * x[1], {2, 1, 3}, {2, 4, 1}),
      EXAMPLE(x[0] * x[0] - 2 * x[0], {37}),
      EXAMPLE(x[0] * x[1], {0, 3}, {3}),
      EXAMPLE(x[0] / (x[1] + 3), {2, 19}, {2, 1}),
      EXAMPLE(1 / (3 - x[0]) + -x[0] / 4, {5}),
      EXAMPLE(Relu(x[0]), {2, 37}),
  });
}

TEST(PointwiseTest, RowsLongerThanTheBuffersAreComputedWhole) {
  constexpr int64_t kRows = 3, kColumns = 2500;
  const Tensor matrix = Reversed(Labels({kRows, kColumns}, 1000), 2);
  const Tensor row = To(Labels({kColumns}, 100), DType::kInt16);
  const Tensor column = Labels({kRows, 1}, 50);
  const std::vector<int64_t> elements = matrix.ToVector<int64_t>();
  std::vector<int64_t> expected;
  expected.reserve(elements.size());
  for (int64_t i = 0; i < kRows * kColumns; ++i) {
    expected.push_back((elements[i] + int64_t{7} * row.data<int16_t>()[i % kColumns]) *
                       column.data<int64_t>()[i / kColumns]);
  }
  EXPECT_EQ((Add(matrix, row, 7) * column).ToVector<int64_t>(), expected);
}

}  // namespace
}  // namespace weft
