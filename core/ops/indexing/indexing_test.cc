#include <limits>

#include "core/base/parallel.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

Tensor Ints(const std::vector<int64_t>& values) {
  return Tensor::FromData<int64_t>(values, {std::ssize(values)});
}
Tensor Counting(int64_t rows, int64_t columns) {
  return Reshape(Arange(0.0, rows * columns), {rows, columns});
}

Tensor Bagged(const Tensor& table, const BagOptions& options) {
  return EmbeddingBag(table, Ints({3, 1, 1, 2, 3}), Ints({0, 2, 2}), options);
}

Tensor GradientOfSum(const Tensor& y, const Tensor& x) {
  Backward(Sum(y));
  return Gradient(x);
}

TEST(IndexingTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Gather(x[0], 1, Labels({2, 5, 2}, 3)), {3, 3, 2}),
      EXAMPLE(Scatter(x[0], 0, Reshape(Ints({2, 0, 1, 2}), {2, 2}), x[1]), {3, 3}, {3, 2}),
      EXAMPLE(ScatterAdd(x[0], 1, Labels({2, 5}, 3), x[1]), {2, 3}, {2, 5}),
      EXAMPLE(IndexSelect(x[0], 1, Ints({2, 0, 2})), {2, 3, 9}),
      EXAMPLE(Index(x[0], {Ints({-1, 0, 1}), Tensor(), Labels({2, 1}, 3)}), {2, 2, 3}),
      EXAMPLE(Index(x[0], {Tensor(), Gt(Counting(2, 3), 2)}), {2, 2, 3}),
      EXAMPLE(IndexPut(x[0], {Ints({2, 0})}, x[1]), {3, 4}, {4}),
      EXAMPLE(IndexPutInPlace(Clone(x[0]), {Tensor(), Ints({1, 1})}, x[1], true), {3, 4}, {3, 2}),
      EXAMPLE(Embedding(x[0], Labels({2, 3}, 4)), {4, 3}),
      EXAMPLE(Bagged(x[0], {}), {4, 67}),
      EXAMPLE(Bagged(x[0], {.weights = x[1], .embedding = {.padding_index = 2}}), {4, 3}, {5}),
      EXAMPLE(Bagged(x[0], {.mode = BagMode::kMean}), {4, 3}),
      EXAMPLE(Bagged(x[0], {.mode = BagMode::kMax}), {4, 3}),
  });
}

TEST(IndexingTest, GivesKnownValues) {
  const Tensor x = Counting(4, 2);
  EXPECT_THAT(Doubles(Index(x, {Ints({-1, 0}), Ints({1})})), ElementsAre(7, 1));
  EXPECT_THAT(Doubles(Nonzero(Eq(Remainder(x, 3), 0))), ElementsAre(0, 0, 1, 1, 3, 0));
  EXPECT_THAT(Doubles(IndexPut(Ints({0, 0}), {Ints({1, 1})}, Ints({5, 6}))), ElementsAre(0, 6));
  EXPECT_THAT(Doubles(Bagged(x, {})), ElementsAre(8, 10, 0, 0, 12, 15));
  EXPECT_THAT(Doubles(Bagged(x, {.mode = BagMode::kMean, .embedding = {.padding_index = 1}})),
              ElementsAre(6, 7, 0, 0, 5, 6));
}

TEST(IndexingTest, ThreadsAgreeWithOne) {
  const Tensor x = Sin(Counting(3000, 128));
  const auto run = [&](int threads) {
    ThreadBudget budget(threads);
    const ThreadBudget::Scope scope(budget);
    const Tensor rows = Labels({3000}, 50);
    const Tensor each = Labels(x.shape(), 100);
    return Doubles(Cat({IndexPut(x, {rows}, x), IndexPut(x, {rows}, x, true),
                        IndexSelect(x, 0, rows), ScatterAdd(x, 0, each, x), Gather(x, 1, each),
                        Expand(Reshape(Sum(Nonzero(Gt(x, 0))), {1, 1}), {1, 128})}));
  };
  EXPECT_TRUE(run(1) == run(3));
}

TEST(IndexingTest, BagsOfEveryWidthAreTheSumsOfTheirRows) {
  const Tensor rows = Labels({15}, 7), offsets = Arange(0, 15, 5);
  const Tensor weights = To(Labels({15}, 3), DType::kFloat32);
  ForEachInstructionSet([&] {
    for (int64_t width = 1; width < 280; ++width) {
      const Tensor table = To(Labels({7, width}, 100), DType::kFloat32);
      const Tensor picked = Reshape(Embedding(table, rows), {3, 5, width});
      EXPECT_EQ(Doubles(EmbeddingBag(table, rows, offsets, {.mode = BagMode::kMean})),
                Doubles(Sum(picked, {1}) * 0.2));
      EXPECT_EQ(
          Doubles(EmbeddingBag(table, rows, offsets, {.mode = BagMode::kSum, .weights = weights})),
          Doubles(Sum(picked * Reshape(weights, {3, 5, 1}), {1})));
    }
  });
}

TEST(IndexingTest, ASparseGradientCostsNothingForUnusedRows) {
  for (const BagMode mode : {BagMode::kSum, BagMode::kMean, BagMode::kMax}) {
    const Tensor table = RequireGrad(Detach(Expand(Ones({2}), {int64_t{1} << 40, 2})));
    const Tensor gradient = GradientOfSum(
        Bagged(table, {.mode = mode, .embedding = {.padding_index = 2, .sparse = true}}), table);
    EXPECT_THAT(Doubles(SparseIndices(gradient)), ElementsAre(3, 1, 1, 3));
    EXPECT_EQ(Sum(SparseValues(gradient)).Item(), mode == BagMode::kSum ? 8 : 4);
  }
}

TEST(IndexingTest, ScalesByFrequencyAndSkipsPadding) {
  const Tensor table = RequireGrad(Ones({4, 1}));
  const Tensor rows =
      Embedding(table, Ints({3, 1, 1, 2}), {.padding_index = 2, .scale_by_frequency = true});
  EXPECT_THAT(Doubles(GradientOfSum(rows, table)), ElementsAre(0, 1, 0, 1));
}

TEST(IndexingTest, RejectsBadInput) {
  const Tensor x = Counting(4, 2);
  const Tensor lowest = Ints({std::numeric_limits<int64_t>::min()});
  WEFT_EXPECT_ERROR(Index(x, {lowest}), kOutOfRange, "aten::index", "float32[4, 2]");
  WEFT_EXPECT_ERROR(IndexSelect(x, 0, Ints({-1})), kOutOfRange, "index -1");
  WEFT_EXPECT_ERROR(Gather(Zeros({0}), 0, Ints({0})), kOutOfRange, "aten::gather");
  WEFT_EXPECT_ERROR(Scatter(x, 0, Labels({1, 3}, 2), x), kInvalidArgument, "int64[1, 3]");
  WEFT_EXPECT_ERROR(Index(x, {Ones({3}, DType::kBool)}), kInvalidArgument, "bool[3]");
  WEFT_EXPECT_ERROR(IndexPut(x, {Ints({0})}, Ones({3})), kInvalidArgument, "float32[3]");
  WEFT_EXPECT_ERROR(EmbeddingBag(x, Ints({4}), Ints({0})), kOutOfRange, "index 4");
  WEFT_EXPECT_ERROR(EmbeddingBag(x, Ints({1}), Ints({0, 2})), kInvalidArgument, "number 1 is 2");
}

}  // namespace
}  // namespace weft
