#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

Tensor WriteThroughAView(const Tensors& x) {
  const Tensor base = Contiguous(x[0]) * 0.5;
  const Tensor earlier_view = Expand(Reshape(base, {1, 12}), {2, 12});
  MulInPlace(T(Slice(base, 1, 1, 4, 2)), x[1]);
  return earlier_view + Sum(base) / 4;
}

Tensor WriteUnderAView(const Tensors& x) {
  const Tensor base = Clone(T(x[0]));
  const Tensor view = Slice(base, 0, 1, 3);
  MulInPlace(base, x[1]);
  return view;
}

Tensor FillAPlainBuffer(const Tensors& x) {
  const Tensor buffer = Zeros({3, 2}, x[0].dtype());
  const Tensor last_rows = Slice(buffer, 0, 1, 3);
  AddInPlace(Slice(buffer, 0, 0, 2), x[0]);
  AddInPlace(last_rows, x[0] * x[0]);
  return last_rows;
}

TEST(InPlaceTest, AWriteReachesTheHistoryOfTheBaseAndOfItsOtherViews) {
  ExpectOperatorProperties({EXAMPLE(WriteThroughAView(x), {3, 4}, {3}),
                            EXAMPLE(WriteUnderAView(x), {2, 4}, {2}),
                            EXAMPLE(FillAPlainBuffer(x), {2})});
}

TEST(InPlaceTest, WindowsThatOverlapAddTheirGradientsAfterAWrite) {
  const Tensor leaf = RequireGrad(Ones({3}));
  const Tensor base = leaf * 1;
  const Tensor windows = Unfold(base, 0, 2, 1);
  AddInPlace(base, 1);
  Backward(Sum(windows));
  EXPECT_THAT(Doubles(Gradient(leaf)), ElementsAre(1, 2, 1));
}

TEST(InPlaceTest, ALeafIsWrittenOnlyUnderNoGrad) {
  const Tensor leaf = RequireGrad(Ones({2}));
  WEFT_EXPECT_ERROR(AddInPlace(leaf, 1), kFailedPrecondition, "aten::add_", "leaf");
  WEFT_EXPECT_ERROR(AddInPlace(Slice(leaf, 0, 0, 1), 1), kFailedPrecondition, "view");
  const Tensor loss = Sum(leaf * leaf);
  {
    const NoGrad no_grad;
    AddInPlace(Slice(leaf, 0, 0, 1), 1);
  }
  EXPECT_THAT(Doubles(leaf), ElementsAre(2, 1));
  WEFT_EXPECT_ERROR(Backward(loss), kFailedPrecondition, "aten::mul", "modified in place");
}

TEST(InPlaceTest, AnInputMayOverlapWhatIsWritten) {
  const Tensor x = Tensor::FromData<float>({1, 2, 3, 4}, {2, 2});
  EXPECT_THAT(Doubles(AddInPlace(x, T(x))), ElementsAre(2, 5, 5, 8));
  EXPECT_THAT(Doubles(SubInPlace(x, Slice(x, 0, 0, 1))), ElementsAre(0, 0, 3, 3));
}

TEST(InPlaceTest, ARefusedWriteChangesNothing) {
  const Tensor x = Ones({2}, DType::kInt64);
  WEFT_EXPECT_ERROR(AddInPlace(x, 0.5), kInvalidArgument,
                    "float32[2] cannot be written to int64[2]");
  WEFT_EXPECT_ERROR(AddInPlace(x, Ones({3, 2}, DType::kInt64)), kInvalidArgument, "int64[3, 2]");
  WEFT_EXPECT_ERROR(AddInPlace(Expand(x, {3, 2}), 1), kInvalidArgument, "repeats its elements");
  EXPECT_THAT(Doubles(x), ElementsAre(1, 1));
}

TEST(InPlaceTest, ATensorThatBecomesItsOwnDescendantIsStillFreed) {
  const Tensor leaf = RequireGrad(Ones({2}));
  {
    const Tensor x = leaf * 2;
    AddInPlace(x, x * x);
  }
  EXPECT_TRUE(leaf.is_sole_owner());
}

}  // namespace
}  // namespace weft
