#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/parallel.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

constexpr double kInfinity = INFINITY;

std::vector<double> GradientOf(const Tensor& at, const std::function<Tensor(const Tensor&)>& f) {
  const Tensor x = RequireGrad(Detach(at));
  Backward(Sum(f(x)));
  return Doubles(Gradient(x));
}

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(ReductionTest, HasTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Sum(x[0]), {3, 37}),
      EXAMPLE(Sum(x[0]), Shape{}),
      EXAMPLE(Sum(x[0], {0}), {7, 19}),
      EXAMPLE(Sum(x[0], {0, 2}, true), {2, 3, 4, 2}),
      EXAMPLE(Mean(x[0], {-1, 1}), {2, 3, 1, 4}),
      EXAMPLE(Cumsum(x[0], 1), {2, 4, 3}),
      EXAMPLE(Cumsum(x[0], -1), {2, 5}),
      EXAMPLE(Var(x[0]), {2, 19}),
      EXAMPLE(Var(x[0], {0, 2}, 0, true), {2, 3, 4, 2}),
      EXAMPLE(LinalgVectorNorm(x[0], 2, {0}), {3, 19}),
      EXAMPLE(LinalgVectorNorm(x[0], 1), {2, 3}),
      EXAMPLE(LinalgVectorNorm(x[0], 3, {1}, true), {2, 3}),
      EXAMPLE(LinalgVectorNorm(x[0], -1.5, {1}), {2, 3}),
      EXAMPLE(LinalgVectorNorm(x[0], kInfinity, {1}), {2, 3}),
      EXAMPLE(Amax(x[0], {0, 2}), {2, 3, 4}),
      EXAMPLE(Amin(x[0], {1}, true), {2, 19}),
      EXAMPLE(Max(x[0]), {2, 3}),
      EXAMPLE(std::get<0>(Max(x[0], 0)), {3, 5}),
      EXAMPLE(std::get<0>(Min(x[0], -1, true)), {3, 5}),
      EXAMPLE(std::get<0>(Max(x[0], 0)), Shape{}),
      EXAMPLE(std::get<0>(Sort(x[0], 0)), {4, 3}),
      EXAMPLE(std::get<0>(Topk(x[0], 2, 1)), {2, 5, 2}),
  });
}

// Small integers, so that sums are exact and ties are many. The shapes cross the bounds of the
// kernels' pieces and tiles.
TEST(ReductionTest, MatchesPlainLoopsAlongLongAndWideAxes) {
  for (const Shape& shape : {Shape{3, 9001, 1}, Shape{2, 131, 2067}, Shape{2, 17000, 3}}) {
    const Tensor x = To(Labels(shape, 200) - 300, DType::kFloat32);
    const std::vector<double> all = Doubles(x);
    std::vector<double> sums, largest, where;
    for (int64_t i = 0; i < shape[0] * shape[2]; ++i) {
      std::vector<double> line(shape[1]);
      for (int64_t j = 0; j < shape[1]; ++j) {
        line[j] = all[(i / shape[2] * shape[1] + j) * shape[2] + i % shape[2]];
      }
      const auto best = std::ranges::max_element(line);
      sums.push_back(std::reduce(line.begin(), line.end()));
      largest.push_back(*best);
      where.push_back(static_cast<double>(best - line.begin()));
    }
    ForEachInstructionSet([&] {
      for (const Tensor& form : {x, Reversed(x, 1), To(x, DType::kInt16)}) {
        EXPECT_EQ(Doubles(Sum(form, {1})), sums);
        EXPECT_EQ(Doubles(Amax(form, {1})), largest);
        EXPECT_EQ(Doubles(Argmax(form, 1)), where);
        EXPECT_EQ(Doubles(Argmin(-form, 1)), where);
      }
    });
    EXPECT_EQ(Doubles(Slice(Cumsum(x, 1), 1, -1, {})), sums);
    EXPECT_EQ(Doubles(std::get<1>(Topk(x, 1, 1))), where);
  }
}

TEST(ReductionTest, ThreadsDoNotChangeTheBits) {
  const Tensor x = Labels({700, 3000}, 1000) / 7;
  const auto with = [&](int threads) {
    ThreadBudget budget(threads);
    const ThreadBudget::Scope scope(budget);
    return std::vector{Doubles(Sum(x)), Doubles(Sum(x, {0})), Doubles(Var(x, {1}))};
  };
  EXPECT_EQ(with(1), with(3));
}

TEST(ReductionTest, LongSumsStayAccurateWithEveryVectorWidth) {
  ForEachInstructionSet([] { EXPECT_NEAR(Mean(Full({1 << 20}, 0.1)).Item(), 0.1, 5e-7); });
}

TEST(ReductionTest, KnownValues) {
  const Tensor x = Vector({3, 0, -4});
  EXPECT_EQ(LinalgVectorNorm(x).Item(), 5);
  EXPECT_EQ(LinalgVectorNorm(x, 0).Item(), 2);
  EXPECT_EQ(LinalgVectorNorm(x, -kInfinity).Item(), 0);
  EXPECT_EQ(Var(To(Vector({1, 2, 3}) + 1e6, DType::kFloat32)).Item(), 1);
  EXPECT_EQ(Describe(Cumsum(Ones({2}, DType::kBool), 0)), "int64[2]");
  const Tensor flags = Reshape(Vector({0, 0, 0, 0, 0, 2}), {2, 3});
  EXPECT_THAT(Doubles(Any(flags, 0)), ElementsAre(0, 0, 1));
  EXPECT_THAT(Doubles(Any(flags, 1)), ElementsAre(0, 1));
  EXPECT_EQ(All(flags).Item(), 0);
  EXPECT_EQ(All(flags + 1).Item(), 1);
  EXPECT_EQ(All(Zeros({0})).Item(), 1);
  EXPECT_EQ(Any(Zeros({0})).Item(), 0);
}

TEST(ReductionTest, SortsStablyWithNanLargest) {
  const Tensor x = Vector({1, NAN, 0.0, -kInfinity, -0.0, 1, -2});
  EXPECT_THAT(Doubles(std::get<1>(Sort(x))), ElementsAre(3, 6, 2, 4, 0, 5, 1));
  EXPECT_THAT(Doubles(std::get<1>(Sort(x, 0, true))), ElementsAre(1, 0, 5, 2, 4, 6, 3));
  EXPECT_THAT(Doubles(std::get<0>(Topk(x, 2, 0, false))), ElementsAre(-kInfinity, -2));
  EXPECT_TRUE(std::isnan(Amin(x).Item()));
  EXPECT_EQ(Argmin(x).Item(), 1);
}

TEST(ReductionTest, GradientsAtTiesAndCorners) {
  const Tensor x = Vector({2, 1, 2});
  EXPECT_THAT(GradientOf(x, [](const Tensor& x) { return Amax(x); }), ElementsAre(0.5, 0, 0.5));
  EXPECT_THAT(GradientOf(x, [](const Tensor& x) { return std::get<0>(Max(x, 0)); }),
              ElementsAre(1, 0, 0));
  EXPECT_THAT(GradientOf(x * 0, [](const Tensor& x) { return LinalgVectorNorm(x); }),
              ElementsAre(0, 0, 0));
}

TEST(ReductionTest, RejectsBadInput) {
  const Tensor x = Ones({2, 3});
  WEFT_EXPECT_ERROR(Amax(Zeros({2, 0}), {1}), kInvalidArgument, "aten::amax", "no elements");
  WEFT_EXPECT_ERROR(Min(x, 2), kInvalidArgument, "aten::min", "no dimension 2");
  WEFT_EXPECT_ERROR(Topk(x, 4), kInvalidArgument, "cannot take 4 elements");
  WEFT_EXPECT_ERROR(Topk(x, -1), kInvalidArgument, "cannot take -1 elements");
  WEFT_EXPECT_ERROR(Var(Labels({2}, 2)), kUnimplemented, "aten::var", "int64");
  WEFT_EXPECT_ERROR(LinalgVectorNorm(Zeros({0}), -1), kInvalidArgument, "order -1");
  WEFT_EXPECT_ERROR(LinalgVectorNorm(x, 2, {}, false, DType::kFloat16), kInvalidArgument,
                    "would lose digits");
  WEFT_EXPECT_ERROR(Cumsum(Tensor(), 0), kInvalidArgument, "aten::cumsum");
}

}  // namespace
}  // namespace weft
