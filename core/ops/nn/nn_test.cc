#include <cmath>
#include <limits>

#include "core/base/parallel.h"
#include "core/ops/invoke.h"
#include "core/ops/kernel_engine.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;

constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

Tensor Of(const std::vector<double>& values, ShapeView shape) {
  return To(Tensor::FromData<double>(values, shape), DType::kFloat32);
}

void ExpectValues(const Tensor& x, const std::vector<double>& expected) {
  EXPECT_THAT(Doubles(x), Pointwise(DoubleNear(1e-5), expected));
}

Tensor Weights(int64_t classes, const Tensor& like) {
  Generator generator(2);
  return To(Uniform({classes}, 0.5, 2, generator), like.dtype());
}

class EngineTest : public testing::TestWithParam<KernelEngine> {
 protected:
  EngineTest() { SetKernelEngine(GetParam()); }
  ~EngineTest() override { SetKernelEngine(before_); }

 private:
  const KernelEngine before_ = CurrentKernelEngine();
};
INSTANTIATE_TEST_SUITE_P(Each, EngineTest, testing::ValuesIn(KernelEngines()),
                         [](const auto& test) {
                           return std::string(KernelEngineName(test.param));
                         });

// Sizes of 19 and 37 span whole vectors and leave a part of one.
TEST(NnTest, HasTheProperties) {
  using enum Reduction;
  ExpectOperatorProperties({
      EXAMPLE(LogSoftmax(x[0], -1), {3, 37}),
      EXAMPLE(LogSoftmax(x[0], 0), {3, 2, 4}),
      EXAMPLE(LogSoftmax(x[0], 0), Shape{}),
      EXAMPLE(LogSoftmax(x[0], 1), {2, 0}),
      EXAMPLE(Softmax(x[0], -1), {3, 37}),
      EXAMPLE(Softmax(x[0], 1), {2, 3, 19}),
      EXAMPLE(Bmm(x[0], x[1]), {2, 3, 4}, {2, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {2, 1, 3, 4}, {3, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {4}, {3, 4, 2}),
      EXAMPLE(Matmul(x[0], x[1]), {2, 3, 4}, {4}),
      EXAMPLE(MseLoss(x[0], x[1]), {2, 3}, {3}),
      EXAMPLE(HuberLoss(x[0], x[1], kNone, 0.5), {19}, {19}),
      EXAMPLE(BinaryCrossEntropy(Sigmoid(x[0]), Sigmoid(x[1]), x[2], kSum), {2, 3}, {2, 3}, {3}),
      EXAMPLE(BinaryCrossEntropyWithLogits(x[0], x[1], x[2], x[3]), {2, 3}, {2, 3}, {2, 1}, {3}),
      EXAMPLE(LayerNorm(x[0], {19}, x[1], x[2]), {3, 19}, {19}, {19}),
      EXAMPLE(LayerNorm(x[0], {2, 3}), {2, 2, 3}),
      EXAMPLE(RmsNorm(x[0], {19}, x[1], 1e-3), {2, 19}, {19}),
      EXAMPLE(GroupNorm(x[0], 2, x[1], x[2]), {2, 4, 3}, {4}, {4}),
      EXAMPLE(GroupNorm(x[0], 2, x[1], x[2]), {2, 4, 19}, {4}, {4}),
      EXAMPLE(GroupNorm(x[0], 1), {2, 2, 5}),
      EXAMPLE(BatchNorm(x[0], x[1], x[2], {}, {}, true), {3, 2, 4}, {2}, {2}),
      EXAMPLE(BatchNorm(x[0], x[1], x[2], Weights(2, x[0]), Weights(2, x[0]), false), {2, 2, 19},
              {2}, {2}),
      EXAMPLE(BatchNorm(x[0], x[1], {}, Weights(2, x[0]), Weights(2, x[0]), false), {3, 2}, {2}),
      EXAMPLE(Mm(x[0], x[1]), {3, 4}, {4, 5}),
      EXAMPLE(Mm(T(x[0]), T(x[1])), {4, 3}, {5, 4}),
      EXAMPLE(Mm(x[0], x[1]), {3, 1}, {1, 1}),
      EXAMPLE(Mm(Slice(x[0], 1, 1, 4), x[1]), {2, 5}, {3, 2}),
      EXAMPLE(Addmm(x[0], x[1], x[2], 0.5, -2), {3, 1}, {3, 4}, {4, 2}),
      EXAMPLE(Addmm(x[0], x[1], x[2], 0), {2}, {3, 4}, {4, 2}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {5, 3}, {4, 3}, {4}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {2, 5, 3}, {4, 3}, {5, 1}),
      EXAMPLE(Linear(x[0], x[1], x[2]), {2, 2, 0}, {4, 0}, {4}),
      EXAMPLE(Linear(x[0], x[1]), {3}, {3}),
      EXAMPLE(NllLoss(x[0], Labels({6}, 3), Weights(3, x[0]), kMean, 1), {6, 3}),
      EXAMPLE(NllLoss(x[0], Labels({}, 3), {}, kNone), {3}),
      EXAMPLE(CrossEntropyLoss(x[0], Labels({4}, 10)), {4, 10}),
      EXAMPLE(CrossEntropyLoss(x[0], Labels({2, 4}, 3), {}, kNone, 0, 0.3), {2, 3, 4}),
      EXAMPLE(CrossEntropyLoss(x[0], Labels({6}, 3), Weights(3, x[0]), kMean, 2, 0.1), {6, 3}),
      EXAMPLE(CrossEntropyLoss(x[0], x[1], x[2], kSum, -100, 0.1), {2, 3, 2}, {2, 3, 2}, {3}),
  });
}

TEST_P(EngineTest, ImageOperatorsAndAttentionHaveTheProperties) {
  ExpectOperatorProperties({
      EXAMPLE(Conv2d(x[0], x[1], x[2], {2, 1}, {1}, {1, 2}, 2), {2, 2, 4, 4}, {4, 1, 3, 2}, {4}),
      EXAMPLE(Convolution(x[0], x[1], x[2], {.padding = {3}}), {1, 2, 3}, {2, 2, 2}, {2}),
      EXAMPLE(Convolution(x[0], x[1]), {1, 1, 3, 2, 3}, {2, 1, 2, 2, 2}),
      EXAMPLE(ConvTranspose2d(x[0], x[1], x[2], {2}, {1}, {1}), {2, 2, 3}, {2, 1, 3, 2}, {1}),
      EXAMPLE(MaxPool2d(x[0], {3, 2}, {2}, {1}, {1, 2}, true), {2, 4, 4}),
      EXAMPLE(AvgPool2d(x[0], {3}, {2}, {1}, true, false), {1, 2, 4, 5}),
      EXAMPLE(AdaptiveAvgPool2d(x[0], {3, 2}), {2, 4, 5}),
      EXAMPLE(UpsampleNearest2d(x[0], Shape{5, 2}), {1, 2, 2, 3}),
      EXAMPLE(ScaledDotProductAttention(x[0], x[1], x[2], {.causal = true}), {2, 4, 2}, {3, 2},
              {2, 3, 3}),
      EXAMPLE(ScaledDotProductAttention(x[0], x[1], x[2], {.mask = x[3]}), {2, 2}, {3, 2}, {3, 1},
              {3}),
      EXAMPLE(ScaledDotProductAttention(
                  x[0], x[1], x[1], {.mask = Eq(Labels({3, 1}, 2), 0), .grouped_queries = true}),
              {4, 3, 2}, {2, 2, 2}),
  });
}

// The result and the gradients, flattened.
std::vector<double> Evaluate(const Example& example, DType dtype, int threads) {
  ThreadBudget budget(threads);
  const ThreadBudget::Scope scope(budget);
  Generator generator(1);
  const auto draw = [&](ShapeView shape) { return To(Uniform(shape, -1, 1, generator), dtype); };
  Tensors inputs;
  for (const Shape& shape : example.shapes) inputs.push_back(RequireGrad(draw(shape)));
  const Tensor y = example.function(inputs);
  std::vector<double> values = Doubles(y);
  for (const Tensor& gradient : Gradients({Sum(y * draw(y.shape()))}, inputs)) {
    for (const double value : Doubles(gradient)) values.push_back(value);
  }
  return values;
}

double LargestDifference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] - b.at(i))) return a[i] - b[i];
    largest = std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

// Each operator is large enough to be cut up. Its second form is too small for that, or uncut.
TEST_P(EngineTest, WorkInPartsEqualsTheWholeOnAnyThreads) {
  const std::vector<std::pair<Example, std::function<Tensor(const Tensors&)>>> cases = {
      {EXAMPLE(Mm(x[0], x[1]), {150, 300}, {300, 210}),
       [](const Tensors& x) {
         return Sum(Reshape(x[0], {150, 300, 1}) * x[1], {1});
       }},
      {EXAMPLE(Softmax(x[0], 1), {2, 130, 300}),
       [](const Tensors& x) { return Exp(x[0]) / Sum(Exp(x[0]), {1}, true); }},
      {EXAMPLE(Mm(x[0], x[1]), {256, 512}, {512, 256}),
       [](const Tensors& x) {
         return To(Mm(To(x[0], DType::kFloat64), To(x[1], DType::kFloat64)), DType::kFloat32);
       }},
      {EXAMPLE(Softmax(x[0], 1), {7001, 11}),
       [](const Tensors& x) { return Exp(x[0]) / Sum(Exp(x[0]), {1}, true); }},
      {EXAMPLE(LogSoftmax(x[0], 0), {70, 1100}),
       [](const Tensors& x) { return x[0] - Log(Sum(Exp(x[0]), {0}, true)); }},
      {EXAMPLE(GroupNorm(x[0], 4), {9, 8, 2100}),
       [](const Tensors& x) {
         return Reshape(LayerNorm(Reshape(x[0], {36, 4200}), {4200}), {9, 8, 2100});
       }},
      {EXAMPLE(RmsNorm(x[0], {300}, x[1], 0), {701, 300}, {300}),
       [](const Tensors& x) { return x[0] * Rsqrt(Mean(x[0] * x[0], {1}, true)) * x[1]; }},
      {EXAMPLE(Conv2d(x[0], x[1]), {5, 100, 15, 15}, {90, 100, 1, 1}),
       [](const Tensors& x) {
         return Reshape(Matmul(Reshape(x[1], {90, 100}), Reshape(x[0], {5, 100, 225})),
                        {5, 90, 15, 15});
       }},
      {EXAMPLE(ScaledDotProductAttention(x[0], x[1], x[2], {.causal = true}), {3, 150, 8},
               {3, 140, 8}, {3, 140, 5}),
       [](const Tensors& x) {
         const Tensor mask = RequireGrad(Triu(Full({150, 140}, -1e30), 1));
         return ScaledDotProductAttention(x[0], x[1], x[2], {.mask = mask});
       }},
      {EXAMPLE(ScaledDotProductAttention(x[0], x[1], x[2], {Tril(Ones({5, 7}, DType::kBool), 1)}),
               {101, 7, 5, 4}, {101, 7, 7, 4}, {101, 1, 7, 3}),
       [](const Tensors& x) {
         const Tensor mask = RequireGrad(Triu(Full({5, 7}, -1e30), 2));
         return ScaledDotProductAttention(x[0], x[1], x[2], {.mask = mask});
       }},
      {EXAMPLE(Conv2d(x[0], x[1], x[2], {1}, {1}), {45, 9, 12, 11}, {14, 9, 3, 3}, {14}),
       [](const Tensors& x) {
         const auto wide = [](const Tensor& each) { return To(each, DType::kFloat64); };
         return To(Conv2d(wide(x[0]), wide(x[1]), wide(x[2]), {1}, {1}), DType::kFloat32);
       }},
      {EXAMPLE(MaxPool2d(x[0], {3}, {2}, {1}, {1}, true), {3, 13, 61, 50}),
       [](const Tensors& x) {
         return To(MaxPool2d(To(x[0], DType::kFloat64), {3}, {2}, {1}, {1}, true), DType::kFloat32);
       }},
  };
  for (const auto& [example, reference] : cases) {
    SCOPED_TRACE(example.text);
    const std::vector<double> alone = Evaluate(example, DType::kFloat32, 1);
    EXPECT_EQ(LargestDifference(Evaluate(example, DType::kFloat32, 3), alone), 0);
    EXPECT_LT(
        LargestDifference(Evaluate({"", example.shapes, reference}, DType::kFloat32, 1), alone),
        1e-3);
  }
}

// The sizes fall on either side of a tile and of a block, and the gradients add other layouts.
TEST_P(EngineTest, ProductsOfManySizesAndLayoutsAgreeAcrossDTypes) {
  constexpr std::array<int64_t, 3> kSizes[] = {
      {1, 1, 1},     {1, 300, 7},    {4, 37, 33},   {5, 1, 32},    {9, 16, 1},
      {17, 257, 9},  {7, 19, 290},   {8, 8, 8},     {6, 4, 6},     {3, 280, 50},
      {16, 300, 45}, {40, 1100, 81}, {270, 20, 70}, {70, 270, 300}};
  ForEachInstructionSet([&] {
    for (const auto& [m, k, n] : kSizes) {
      for (const Example& example : {
               EXAMPLE(Mm(x[0], x[1]), {m, k}, {k, n}),
               EXAMPLE(Linear(x[0], x[1], x[2]), {m, k}, {n, k}, {n}),
               EXAMPLE(Addmm(x[2], T(x[0]), x[1], 2, -0.5), {k, m}, {k, n}, {m, n}),
               EXAMPLE(Mm(T(x[0]), T(Slice(x[1], 1, 3, {}))), {k, m}, {n, k + 3}),
           }) {
        EXPECT_LT(LargestDifference(Evaluate(example, DType::kFloat32, 1),
                                    Evaluate(example, DType::kFloat64, 1)),
                  1e-4)
            << example.text << ToString({m, k, n});
      }
    }
  });
}

// float32 goes through the engine, which may have a kernel for each kind of geometry.
TEST_P(EngineTest, ConvolutionsOfManyGeometriesAgreeAcrossDTypes) {
  constexpr int64_t kTrials = 120, kChoices = 24;
  const std::vector<int64_t> choices = Labels({kTrials * kChoices}, 5040).ToVector<int64_t>();
  for (int64_t trial = 0; trial < kTrials; ++trial) {
    auto pick = [&, next = trial * kChoices](int64_t count) mutable {
      return choices.at(next++) % count;
    };
    const auto channels = [&] { return std::array<int64_t, 4>{1, 3, 16, 20}[pick(4)]; };
    ConvolutionOptions options{{}, {}, {}, pick(2) == 0, {0}, 1 + pick(3)};
    const int64_t in = channels(), out = channels();
    Shape x = {std::array<int64_t, 4>{1, 2, 7, 11}[pick(4)], in * options.groups};
    Shape w = options.transposed ? Shape{x[1], out} : Shape{out * options.groups, in};
    for (int64_t dims = 1 + pick(3); dims > 0; --dims) {
      w.push_back(1 + pick(3));
      options.stride.push_back(1 + pick(3));
      options.dilation.push_back(1 + pick(2));
      options.padding.push_back(pick(w.back()));
      x.push_back((w.back() - 1) * options.dilation.back() + 1 + pick(5));
    }
    const Example example{"", {x, w, {out * options.groups}}, [&](const Tensors& t) {
                            return Convolution(t[0], t[1], t[2], options);
                          }};
    EXPECT_LT(LargestDifference(Evaluate(example, DType::kFloat32, 1),
                                Evaluate(example, DType::kFloat64, 1)),
              1e-3)
        << ToString(x) << ToString(w) << ToString(options.stride) << ToString(options.padding)
        << ToString(options.dilation) << options.transposed;
  }
}

TEST_P(EngineTest, ConvolutionsThatAreCutInEachWayEqualTheWhole) {
  const std::vector<Example> examples = {
      // Along rows.
      EXAMPLE(Conv2d(x[0], x[1], x[2], {1}, {1}), {1, 12, 101, 90}, {20, 12, 3, 3}, {20}),
      EXAMPLE(Conv2d(x[0], x[1], x[2], {2}, {3}), {1, 3, 150, 131}, {24, 3, 7, 7}, {24}),
      EXAMPLE(Conv2d(x[0], x[1], {}, {3, 1}, {2}, {2}), {3, 10, 92, 70}, {18, 10, 3, 3}),
      EXAMPLE(Conv2d(x[0], x[1], {}, {2}), {1, 40, 120, 101}, {50, 40, 1, 1}),
      EXAMPLE(Convolution(x[0], x[1], {}, {.padding = {1}}), {1, 9, 15000}, {17, 9, 4}),
      EXAMPLE(Convolution(x[0], x[1], {}, {.padding = {1}}), {1, 8, 21, 16, 15}, {9, 8, 3, 3, 3}),
      // Along channels.
      EXAMPLE(Conv2d(x[0], x[1], x[2], {1}, {1}), {2, 100, 7, 8}, {90, 100, 3, 3}, {90}),
      // Along groups.
      EXAMPLE(Conv2d(x[0], x[1], x[2], {1}, {1}, {1}, 50), {3, 50, 50, 51}, {50, 1, 3, 3}, {50}),
      EXAMPLE(Conv2d(x[0], x[1], x[2], {1}, {1}, {1}, 3), {1, 48, 36, 35}, {60, 16, 3, 3}, {60}),
  };
  for (const Example& example : examples) {
    SCOPED_TRACE(example.text + ToString(example.shapes[0]));
    const std::vector<double> alone = Evaluate(example, DType::kFloat32, 1);
    EXPECT_EQ(LargestDifference(Evaluate(example, DType::kFloat32, 3), alone), 0);
    EXPECT_LT(LargestDifference(Evaluate(example, DType::kFloat64, 1), alone), 2e-3);
  }
}

TEST(NnTest, GivesKnownValues) {
  const Tensor image = Of({1, 2, 3, 4, 9, 6, 7, 8, 5}, {1, 1, 3, 3});
  const Tensor pair = Of({1, 3}, {1, 2});
  ExpectValues(Softmax(Log(pair), 1), {0.25, 0.75});
  ExpectValues(MseLoss(pair, Zeros({2})), {5});
  ExpectValues(HuberLoss(pair, Zeros({2}), Reduction::kNone, 2), {0.5, 4});
  ExpectValues(BinaryCrossEntropy(Of({0, 1}, {2}), Ones({2}), {}, Reduction::kNone), {100, 0});
  ExpectValues(BinaryCrossEntropyWithLogits(Of({-200}, {1}), Ones({1})), {200});
  ExpectValues(LayerNorm(pair, {1, 2}, pair, pair, 0), {0, 6});
  ExpectValues(GroupNorm(pair, 1, {}, {}, 0), {-1, 1});
  ExpectValues(Conv2d(image, Of({1, 0, 0, -1}, {1, 1, 2, 2}), Ones({1})), {-7, -3, -3, 5});
  ExpectValues(ConvTranspose2d(Reshape(pair, {1, 1, 2}), Reshape(pair, {1, 1, 1, 2})), {1, 6, 9});
  const auto [maxima, indices] = MaxPool2dWithIndices(image, {2}, {}, {0}, {1}, true);
  ExpectValues(maxima, {9, 6, 8, 5});
  EXPECT_THAT(indices.ToVector<int64_t>(), ElementsAre(4, 5, 7, 8));
  ExpectValues(AvgPool2d(image, {2}, {2}, {1}), {0.25, 1.25, 2.75, 7});
  ExpectValues(AdaptiveAvgPool2d(image, {2, 1}), {25.0 / 6, 6.5});
  ExpectValues(UpsampleNearest2d(image, Shape{1, 4}), {1, 1, 2, 3});
  ExpectValues(UpsampleNearest2d(image, {}, std::vector{0.5, 1.2}), {1, 2, 3});
  ExpectValues(UpsampleNearest2d(image, {}, std::vector{0.5, 2.2}), {1, 1, 2, 2, 3, 3});
  ExpectValues(ScaledDotProductAttention(Ones({2, 1}), Ones({2, 1}), T(pair), {.causal = true}),
               {1, 2});
  ExpectValues(ScaledDotProductAttention(pair, pair, pair, {.mask = Zeros({1}, DType::kBool)}),
               {0, 0});
}

TEST(NnTest, LayerNormOfEqualElementsIsExactlyZero) {
  for (int64_t count = 1; count < 40; ++count) {
    EXPECT_EQ(Any(LayerNorm(Full({count}, 7.381), {count})).Item(), 0) << count;
  }
  const Tensor x = RequireGrad(Full({1, 1}, 2.7));
  Backward(LayerNorm(x, {1}, Full({1}, 7.381)) * 1.625);
  EXPECT_EQ(Gradient(x).Item(), 0);
}

TEST(NnTest, AttentionDropsWeightsAndItsGradientDropsTheSame) {
  constexpr int64_t kLength = 128;
  ManualSeed(1);
  // Equal scores and the identity for values make the result the weights themselves.
  const Tensor zeros = Zeros({kLength, 4});
  const Tensor value = RequireGrad(Tril(Triu(Ones({kLength, kLength}))));
  const Tensor weights = ScaledDotProductAttention(zeros, zeros, value, {.dropout = 0.75});
  const Tensor kept = To(Ne(weights, 0), DType::kFloat32);
  EXPECT_NEAR(Mean(kept).Item(), 0.25, 0.015);
  ExpectValues(weights, Doubles(kept * 4 / kLength));
  Backward(Sum(weights));
  ExpectValues(Select(Gradient(value), 1, 0), Doubles(Sum(weights, {0})));
  EXPECT_EQ(Any(ScaledDotProductAttention(zeros, zeros, value, {.dropout = 1})).Item(), 0);
}

TEST(NnTest, BatchNormUpdatesItsStatisticsOnlyInTraining) {
  const Tensor x = Of({1, 3}, {2, 1}), mean = Zeros({1}), variance = Ones({1});
  ExpectValues(BatchNorm(x, {}, {}, mean, variance, false, 0.5, 0), {1, 3});
  ExpectValues(BatchNorm(x, {}, {}, mean, variance, true, 0.5, 0), {-1, 1});
  ExpectValues(mean, {1});
  ExpectValues(BatchNorm(Zeros({0}), {}, {}, mean, variance, true), {});
  ExpectValues(variance, {1.5});
}

TEST(NnTest, InterpolateIsTheUpsampleOperatorOfItsOptions) {
  const Tensor line = Randn({1, 2, 5}), image = Randn({1, 2, 6, 5});
  const Shape size = {3, 8};
  const std::vector scales = {1.5};
  ExpectValues(Interpolate(line, {.scales = scales}),
               Doubles(Invoke("aten::upsample_nearest1d.vec", line, Value(), scales)));
  ExpectValues(
      Interpolate(image, {.size = size, .mode = ResizeMode::kLinear, .align_corners = true}),
      Doubles(Invoke("aten::upsample_bilinear2d.vec", image, size, true, Value())));
  ExpectValues(Interpolate(image, {.size = size, .mode = ResizeMode::kCubic, .antialias = true}),
               Doubles(Invoke("aten::_upsample_bicubic2d_aa.vec", image, size, false, Value())));
  WEFT_EXPECT_ERROR(Interpolate(line, {.size = size}), kInvalidArgument, "interpolate");
  WEFT_EXPECT_ERROR(Interpolate(Ones({2}), {.scales = scales}), kInvalidArgument, "interpolate");
}

TEST(NnTest, RecurrentIsTheLayerOperatorOfItsOptions) {
  const auto expect_same = [](const Tensors& got, const Tensors& expected) {
    ASSERT_EQ(got.size(), expected.size());
    for (size_t i = 0; i < got.size(); ++i) ExpectValues(got[i], Doubles(expected[i]));
  };
  const Tensor x = Randn({2, 2, 4});
  const Tensors states = {Randn({1, 2, 3}), Randn({1, 2, 3})};
  const Tensors lstm = {Randn({12, 4}), Randn({12, 3}), Randn({12}), Randn({12})};
  expect_same(Recurrent(x, states, lstm),
              Invoke<Tensors>("aten::lstm", x, states, lstm, true, 1, 0.0, false, false, false));
  const Tensor both = Randn({2, 2, 3});
  const Tensors gru = {Randn({9, 4}), Randn({9, 3}), Randn({9, 4}), Randn({9, 3})};
  expect_same(Recurrent(x, {both}, gru,
                        {.cell = RecurrentCell::kGru,
                         .has_biases = false,
                         .bidirectional = true,
                         .batch_first = true}),
              Invoke<Tensors>("aten::gru", x, both, gru, false, 1, 0.0, false, true, true));
  WEFT_EXPECT_ERROR(Recurrent(x, {both}, lstm), kInvalidArgument, "recurrent");
}

TEST(NnTest, RejectsBadInput) {
  const Tensor image = Ones({1, 2, 3, 3}), filter = Ones({2, 2, 2, 2}), row = Ones({1, 3});
  WEFT_EXPECT_ERROR(Matmul(image, filter), kInvalidArgument, "aten::matmul", "[2, 2, 2, 2]");
  WEFT_EXPECT_ERROR(Matmul(image, Ones({3, 3, 3})), kInvalidArgument, "broadcast");
  WEFT_EXPECT_ERROR(HuberLoss(row, row, Reduction::kSum, 0), kInvalidArgument, "delta is 0");
  WEFT_EXPECT_ERROR(BinaryCrossEntropy(row * 2, row), kInvalidArgument, "holds 2");
  WEFT_EXPECT_ERROR(LayerNorm(row, {kHuge}), kInvalidArgument, "aten::layer_norm", "[1, 3]");
  WEFT_EXPECT_ERROR(GroupNorm(image, 0), kInvalidArgument, "0 groups");
  WEFT_EXPECT_ERROR(BatchNorm(image, {}, {}, {}, {}, false), kInvalidArgument, "running_mean");
  WEFT_EXPECT_ERROR(Conv2d(image, filter, {}, {0}), kInvalidArgument, "stride [0]");
  WEFT_EXPECT_ERROR(Conv2d(image, filter, {}, {1}, {kHuge}), kInvalidArgument, "padding");
  WEFT_EXPECT_ERROR(Conv2d(image, filter, {}, {1}, {0}, {3}), kInvalidArgument, "size 0");
  WEFT_EXPECT_ERROR(Conv2d(image, filter, {}, {1}, {0}, {1}, kHuge), kInvalidArgument, "groups");
  WEFT_EXPECT_ERROR(MaxPool2d(image, {4}), kInvalidArgument, "too small");
  WEFT_EXPECT_ERROR(AvgPool2d(image, {2}, {}, {0}, false, true, 0), kInvalidArgument, "divisor");
  WEFT_EXPECT_ERROR(UpsampleNearest2d(image, {}, std::vector{1e300, 1.0}), kInvalidArgument,
                    "1e+300");
  WEFT_EXPECT_ERROR(ScaledDotProductAttention(row, row, image), kInvalidArgument, "do not fit");
  WEFT_EXPECT_ERROR(ScaledDotProductAttention(row, row, row, {.mask = Ones({1}), .causal = true}),
                    kInvalidArgument, "is_causal");
  WEFT_EXPECT_ERROR(GroupNorm(Ones({1, 2, 0}), 1), kInvalidArgument, "float32[1, 2, 0] are empty");
}

}  // namespace
}  // namespace weft
