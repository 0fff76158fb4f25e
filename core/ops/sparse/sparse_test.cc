#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

Tensor Rows(const std::vector<int64_t>& rows, const Tensor& values) {
  return SparseCooTensor(Tensor::FromData<int64_t>(rows, {1, std::ssize(rows)}), values, {4, 2});
}

Tensor Sample() { return Rows({3, 1, 3}, Tensor::FromData<float>({1, 2, 3, 4, 5, 6}, {3, 2})); }

TEST(SparseTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Rows({3, 1, 3}, x[0]), {3, 2}),
      EXAMPLE(SparseValues(Coalesce(Rows({3, 1, 3}, x[0]))), {3, 2}),
      EXAMPLE(Add(Rows({0, 2}, x[0]), Rows({2}, x[1]), 2), {2, 2}, {1, 2}),
      EXAMPLE(AddInPlace(x[0] + Rows({2}, x[1]), Rows({1}, x[1])), {4, 2}, {1, 2}),
  });
}

TEST(SparseTest, CoalescingSortsAndMerges) {
  const Tensor coalesced = Coalesce(Sample());
  EXPECT_FALSE(IsCoalesced(Sample()));
  EXPECT_TRUE(IsCoalesced(coalesced));
  EXPECT_THAT(Doubles(SparseIndices(coalesced)), ElementsAre(1, 3));
  EXPECT_THAT(Doubles(SparseValues(coalesced)), ElementsAre(3, 4, 6, 8));
  EXPECT_THAT(Doubles(Coalesce(Rows({}, Zeros({0, 2})))), ::testing::Each(0));
}

TEST(SparseTest, ASumIsSparseOnlyIfBothTermsAre) {
  EXPECT_TRUE((Sample() + Sample()).is_sparse());
  EXPECT_FALSE((Sample() + Ones({4, 2})).is_sparse());
  EXPECT_THAT(Doubles(AddInPlace(Ones({4, 2}), Sample(), -1)),
              ElementsAre(1, 1, -2, -3, 1, 1, -5, -7));
}

TEST(SparseTest, BadPartsAndOtherOperatorsAreRefused) {
  WEFT_EXPECT_ERROR(Rows({4}, Ones({1, 2})), kOutOfRange, "index 4", "[4, 2]");
  WEFT_EXPECT_ERROR(Rows({0}, Ones({1, 3})), kInvalidArgument, "float32[1, 3]");
  WEFT_EXPECT_ERROR(Sample() + Ones({2}), kInvalidArgument, "aten::add", "sparse float32[4, 2]");
  WEFT_EXPECT_ERROR(Relu(Sample()), kUnimplemented, "aten::relu", "sparse");
  WEFT_EXPECT_ERROR(Sample().ToVector<float>(), kInvalidArgument, "to_dense");
}

// A18
TEST(SparseTest, GradientsStaySparseUntilTheyMeetADenseOne) {
  const Tensor dense = Ones({4, 2});
  for (const auto& [first, second] :
       {std::pair(Sample(), Sample()), {Sample(), dense}, {dense, Sample()}}) {
    const Tensor leaf = RequireGrad(Zeros({4, 2}));
    Backward({leaf}, {.root_gradients = {first}});
    Backward({leaf}, {.root_gradients = {second}});
    EXPECT_EQ(Gradient(leaf).is_sparse(), first.is_sparse() && second.is_sparse());
    EXPECT_EQ(Doubles(Gradient(leaf)), Doubles(ToDense(first) + ToDense(second)));
  }
}

}  // namespace
}  // namespace weft
