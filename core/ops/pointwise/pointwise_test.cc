#include <cmath>
#include <limits>

#include "core/base/parallel.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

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
      EXAMPLE(Exp(x[0]) + Log(x[0] + 2) - Log1p(x[0] / 2), {37}),
      EXAMPLE(Sqrt(x[0] + 2) + Rsqrt(x[0] + 2) * Reciprocal(x[0] - 3), {19}),
      EXAMPLE(Sin(x[0] * 3) * Cos(x[0]) + Erf(x[0] * 2), {19}),
      EXAMPLE(Abs(x[0]) + Sign(x[0]) + Floor(x[0] * 2) + Ceil(x[0]) + Round(x[0]), {19}),
      EXAMPLE(Pow(x[0] + 1.5, x[1]), {2, 5}, {5}),
      EXAMPLE(Pow(x[0], 2) - Pow(x[0], 3) + Pow(x[0], 4) + Pow(x[0], 0) + Pow(2, x[0]), {7}),
      EXAMPLE(Remainder(x[0] * 3, x[1] + 2) + FloorDivide(x[0], 0.7) + TruncDiv(x[0], 0.7), {7},
              {7}),
      EXAMPLE(Where(Gt(x[0], 0), x[1], x[0]), {2, 19}, {19}),
      EXAMPLE(MaskedFill(x[0], Eq(Labels({19}, 2), 0), 1), {2, 1}),
      EXAMPLE(Maximum(x[0], x[1]) + Minimum(x[0], x[1]) * 0.5, {2, 19}, {2, 1}),
      EXAMPLE(Clamp(x[0], -0.5, 0.25) + Clamp(x[0], 0) + Hardtanh(x[0] * 2), {19}),
      EXAMPLE(LeakyRelu(x[0], 0.2) + Elu(x[0], 1.5, 0.7, 2), {19}),
      EXAMPLE(Hardsigmoid(x[0] * 4) + Hardswish(x[0] * 4) / 4, {19}),
      EXAMPLE(Sigmoid(x[0] * 3) + Tanh(x[0] * 2), {19}),
      EXAMPLE(Silu(x[0] * 2) + Softplus(x[0], 2, 1), {19}),
      EXAMPLE(Gelu(x[0] * 2), {19}),
      EXAMPLE(Gelu(x[0] * 2, GeluForm::kTanh), {19}),
      EXAMPLE(
          DivInPlace(MulInPlace(SubInPlace(AddInPlace(Clone(x[0]), x[1], 2), 1), x[1]), x[1] + 3),
          {2, 5}, {5}),
      EXAMPLE(AddcdivInPlace(AddcmulInPlace(Clone(x[0]), x[0], x[1], 0.5), x[1], x[0] + 3, 2), {5},
              {5}),
      EXAMPLE(ReluInPlace(LerpInPlace(MaskedFillInPlace(Clone(x[0]), Gt(x[1], 0), 1), x[1], 0.75)),
              {7}, {7}),
      EXAMPLE(Relu(x[0]), {2, 37}),
  });
}

TEST(PointwiseTest, VectorFunctionsFollowTheCLibraryEverywhere) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> points = {0,
                               88.5F,
                               89,
                               104,
                               200,
                               Limits::denorm_min(),
                               Limits::max(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
  for (int step = -4000; step < 3800; ++step)
    points.push_back(std::pow(10.0F, static_cast<float>(step) / 100));
  for (size_t i = 0, count = points.size(); i < count; ++i) points.push_back(-points[i]);
  const Tensor x = Tensor::FromData<float>(points, {std::ssize(points)});
  using Real = double (*)(double);
  const std::vector<std::tuple<const char*, Tensor (*)(const Tensor&), Real>> functions = {
      {"exp", Exp, Real{std::exp}},
      {"log", Log, Real{std::log}},
      {"log1p", Log1p, Real{std::log1p}},
      {"sin", Sin, Real{std::sin}},
      {"cos", Cos, Real{std::cos}},
      {"tanh", Tanh, Real{std::tanh}},
      {"erf", Erf, Real{std::erf}},
      {"sqrt", Sqrt, Real{std::sqrt}},
      {"floor", Floor, Real{std::floor}},
      {"ceil", Ceil, Real{std::ceil}},
      {"round", Round, Real{std::nearbyint}},
      {"sigmoid", Sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"elu", [](const Tensor& v) { return Elu(v); },
       [](double v) { return v > 0 ? v : std::expm1(v); }}};
  ForEachInstructionSet([&] {
    for (const auto& [name, ours, theirs] : functions) {
      const std::vector<float> got = ours(x).ToVector<float>();
      const bool periodic = ours == Sin || ours == Cos;
      for (size_t i = 0; i < points.size(); ++i) {
        const auto want = static_cast<float>(theirs(points[i]));
        const float allowed =
            std::isfinite(want) ? 2e-6F * std::abs(want) + (periodic ? 1e-6F : 2e-38F) : 0;
        ASSERT_THAT(got[i], ::testing::NanSensitiveFloatNear(want, allowed))
            << name << ' ' << points[i];
      }
    }
  });
}

TEST(PointwiseTest, GeluFollowsItsDefinitionIntoTheTails) {
  const Tensor x = Cat({Arange(-8.0, 8.0, 0.001), Tensor::FromData<float>({-1e30F, 1e30F}, {2})});
  const std::vector<double> points = Doubles(x);
  ForEachInstructionSet([&] {
    const std::vector<double> got = Doubles(Gelu(x));
    for (size_t i = 0; i < points.size(); ++i) {
      const double want = points[i] * std::erfc(-points[i] / std::sqrt(2.0)) / 2;
      ASSERT_NEAR(got[i], want, 3e-7 * std::max(1.0, want)) << points[i];
    }
  });
}

TEST(PointwiseTest, AResultHasTheLayoutOfAPermutedInput) {
  const Tensor x = Permute(Labels({2, 3, 4}, 10), {2, 0, 1});
  EXPECT_EQ((x * 2).strides(), x.strides());
  EXPECT_EQ((Labels({3}, 10) + x).strides(), x.strides());
  EXPECT_TRUE((x.DenseCopy() + x).is_contiguous());
  EXPECT_TRUE((Reversed(x, 2) * 2).is_contiguous());
}

// Short rows go several at a time, crossing inputs are transposed, and the largest outputs are
// written past the caches.
TEST(PointwiseTest, RowsOfAnyLengthBroadcastInAnyLayout) {
  ThreadBudget three(3);
  const ThreadBudget::Scope scope(three);
  for (const Shape& shape : {Shape{3, 9001, 5}, {50, 33, 100}, {9, 70, 129}, {5, 1650, 128}}) {
    const int64_t rows = shape[1], columns = shape[2];
    const Tensor x = Labels(shape, 1000), row = Labels({columns}, 100);
    const Tensor column = Labels({rows, 1}, 50);
    std::vector<int64_t> expected = x.ToVector<int64_t>();
    for (int64_t i = 0; i < x.numel(); ++i) {
      expected[i] = (2 * expected[i] + row.data<int64_t>()[i % columns]) *
                    column.data<int64_t>()[i / columns % rows];
    }
    for (const Tensor& first : {x, Reversed(x, 1), Reversed(x, 2)}) {
      EXPECT_TRUE(((first + x + row) * column).ToVector<int64_t>() == expected) << ToString(shape);
    }
    EXPECT_TRUE(((x + x + row) * Unsqueeze(column, 0)).ToVector<int64_t>() == expected);
    const Tensor gapped = Slice(Zeros({shape[0], rows, columns + 1}, DType::kInt64), 2, 0, columns);
    MulInPlace(AddInPlace(AddInPlace(gapped, x, 2), row), column);
    EXPECT_TRUE(gapped.ToVector<int64_t>() == expected) << ToString(shape);
  }
}

TEST(PointwiseTest, ClampHasNoGradientAtABound) {
  const double infinity = std::numeric_limits<double>::infinity();
  const Tensor x = RequireGrad(Tensor::FromData<double>({-infinity, 1, 2, 3, infinity}, {5}));
  const auto slopes = [&](const Tensor& y) { return Doubles(Gradients({Sum(y)}, {x})[0]); };
  EXPECT_THAT(slopes(Clamp(x, 1, 3)), ElementsAre(0, 0, 1, 0, 0));
  EXPECT_THAT(slopes(Clamp(x, 1)), ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(slopes(Clamp(x, {}, 3)), ElementsAre(1, 1, 1, 0, 0));
}

TEST(PointwiseTest, AnOperandWrapsIntoANarrowCommonDType) {
  const Tensor six = Full({1}, 6, DType::kUInt8);
  EXPECT_EQ(Remainder(six, -3).Item(), 6);
  EXPECT_EQ(FloorDivide(six, 258).Item(), 3);
  EXPECT_EQ(Maximum(six, Full({}, -1, DType::kInt64)).Item(), 255);
  WEFT_EXPECT_ERROR(Remainder(six, 256), kInvalidArgument, "by zero");
  EXPECT_EQ(FullLike(six, -1).Item(), 255);
  WEFT_EXPECT_ERROR(FullLike(six, -1.0), kInvalidArgument, "-1 does not fit in uint8");
}

TEST(PointwiseTest, IntegerDivisionNeverTraps) {
  const Tensor lowest = Full({1}, std::numeric_limits<int64_t>::min(), DType::kInt64);
  EXPECT_EQ(FloorDivide(lowest, -1).ToVector<int64_t>(), lowest.ToVector<int64_t>());
  EXPECT_EQ(Remainder(lowest, -1).Item(), 0);
  WEFT_EXPECT_ERROR(TruncDiv(lowest, Labels({50}, 3)), kInvalidArgument, "aten::div", "by zero");
}

TEST(PointwiseTest, WorkThatIsSharedAmongThreadsIsComplete) {
  ThreadBudget four(4);
  const ThreadBudget::Scope scope(four);
  const Tensor matrix = Labels({701, 3, 211}, 1000);
  const Tensor column = Labels({701, 1, 1}, 50);
  std::vector<int64_t> expected = matrix.ToVector<int64_t>();
  for (size_t i = 0; i < expected.size(); ++i)
    expected[i] = 2 * expected[i] - column.data<int64_t>()[i / 633];
  EXPECT_EQ((Reversed(matrix + matrix, 1) - column).ToVector<int64_t>(), expected);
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
