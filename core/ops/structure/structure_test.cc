#include "core/ops/testing.h"

namespace weft {
namespace {

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(StructureTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Transpose(x[0], 0, 2), {2, 3, 4}),
      EXAMPLE(Slice(x[0], 1, 1, 6, 2), {2, 7, 2}),
      EXAMPLE(Reshape(x[0], {4, -1}), {2, 3, 4}),
      EXAMPLE(Reshape(Slice(x[0], 1, 0, 4), {3, 2, 1, 4}), {3, 5, 2}),
      EXAMPLE(Expand(x[0], {2, -1, 4}), {3, 1}),
      EXAMPLE(Clone(x[0], MemoryFormat::kChannelsLast), {2, 3, 2, 2}),
      EXAMPLE(To(x[0], DType::kFloat64), {5}),
      EXAMPLE(Permute(Alias(x[0]), {2, 0, -2}), {2, 3, 4}),
      EXAMPLE(Squeeze(Unsqueeze(Select(x[0], 1, -1), 1), 1), {2, 3, 2}),
      EXAMPLE(View(Unflatten(Contiguous(Flatten(x[0])), 0, {3, -1}), {6, 1}), {2, 3}),
      EXAMPLE(ExpandAs(x[0], Zeros({2, 3})), {3}),
      EXAMPLE(Split(x[0], 2, 1)[2] * Chunk(x[0], 2, 1)[0], {2, 5}),
      EXAMPLE(Cat(SplitWithSizes(x[0], {1, 0, 2})), {3, 2}),
      EXAMPLE(Stack(Unbind(x[0]), -1), {3, 2}),
      EXAMPLE(Cat({x[0], Zeros({0}), x[1]}, 1), {2, 3}, {2, 1}),
      EXAMPLE(Flip(x[0], {0, -1}), {2, 3, 4}),
      EXAMPLE(Repeat(x[0], {2, 1, 3}), {2, 2}),
      EXAMPLE(ConstantPadNd(x[0], {2, -1, -1, 1}, 0.5), {3, 3}),
      EXAMPLE(Tril(x[0], 1) + 2 * Triu(x[0], -1), {2, 3, 4}),
      EXAMPLE(SliceScatter(x[0], x[1], 1, 1, {}, 2), {2, 5}, {2, 2}),
      EXAMPLE(SelectScatter(x[0], x[1], 0, -1), {2, 3}, {3}),
      EXAMPLE(CopyInPlace(Select(Clone(x[0]), 0, 1), x[1]), {2, 2, 3}, {3}),
      EXAMPLE(FillInPlace(Clone(x[0]), 2) * x[0] + ZeroInPlace(Clone(x[0])), {3}),
  });
}

TEST(StructureTest, GivesKnownValues) {
  using ::testing::ElementsAre;
  const Tensor x = View(Arange(1, 5), {2, 2});
  EXPECT_THAT(Doubles(Flip(x, {1})), ElementsAre(2, 1, 4, 3));
  EXPECT_THAT(Doubles(Repeat(x, {1, 2})), ElementsAre(1, 2, 1, 2, 3, 4, 3, 4));
  EXPECT_THAT(Doubles(ConstantPadNd(x, {1, -1}, 9)), ElementsAre(9, 1, 9, 3));
  EXPECT_THAT(Doubles(Triu(x, INT64_MIN) + Tril(x)), ElementsAre(2, 2, 6, 8));
  EXPECT_THAT(Doubles(Arange(1, 0, -0.5)), ElementsAre(1, 0.5));
  EXPECT_THAT(Doubles(CopyInPlace(x, T(x))), ElementsAre(1, 3, 2, 4));
}

TEST(StructureTest, CopiesALargeTransposedTensor) {
  const Tensor x = Permute(View(Arange(0.0, 301 * 403), {1, 301, 403}), {0, 2, 1});
  const Tensor expected = Unsqueeze(Arange(0.0, 403), 1) + 403 * Arange(0.0, 301);
  EXPECT_TRUE(Doubles(Contiguous(x)) == Doubles(expected));
}

TEST(StructureTest, RejectsBadInput) {
  const Tensor x = Zeros({2, 3});
  WEFT_EXPECT_ERROR(View(T(x), {6}), kInvalidArgument, "aten::view", "[6]");
  WEFT_EXPECT_ERROR(Permute(x, {0, -2}), kInvalidArgument, "twice");
  WEFT_EXPECT_ERROR(Select(x, 1, 3), kOutOfRange, "index 3");
  WEFT_EXPECT_ERROR(Cat({x, T(x)}), kInvalidArgument, "float32[3, 2]");
  WEFT_EXPECT_ERROR(SplitWithSizes(x, {INT64_MAX, INT64_MAX, 4}), kInvalidArgument, "cannot cut");
  WEFT_EXPECT_ERROR(Chunk(Zeros({0}), INT64_MAX), kInvalidArgument, "aten::chunk");
  WEFT_EXPECT_ERROR(Repeat(x, {INT64_MAX, 1}), kInvalidArgument, "aten::repeat");
  WEFT_EXPECT_ERROR(ConstantPadNd(x, {INT64_MIN, 0}), kInvalidArgument, "cannot pad");
  WEFT_EXPECT_ERROR(Arange(0, 1, 0), kInvalidArgument, "steps of 0");
}

}  // namespace
}  // namespace weft
