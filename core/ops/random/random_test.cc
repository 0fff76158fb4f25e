#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <thread>

#include "core/base/parallel.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

constexpr int64_t kCount = 100000;

// The test of Kolmogorov and Smirnov, at a significance of 0.001.
void ExpectDistribution(const Tensor& x, const std::function<double(double)>& cumulative) {
  std::vector<double> values = Doubles(x);
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  double below = 0;
  for (const double value : values) {
    distance = std::max(distance, std::abs(cumulative(value) - below++ / count));
  }
  EXPECT_LT(distance, 1.95 / std::sqrt(count));
}

void ExpectUniform(const Tensor& x, double low, double high) {
  ExpectDistribution(x, [=](double value) { return (value - low) / (high - low); });
}

void ExpectNormal(const Tensor& x, double mean, double deviation) {
  ExpectDistribution(x, [=](double value) {
    return std::erfc((mean - value) / deviation / std::numbers::sqrt2) / 2;
  });
}

// Exactly these values occur, each within four standard errors of its probability.
void ExpectFrequencies(const Tensor& x, const std::map<double, double>& probabilities) {
  const auto count = static_cast<double>(x.numel());
  std::map<double, double> seen;
  for (const double value : Doubles(x)) seen[value] += 1 / count;
  EXPECT_EQ(seen.size(), probabilities.size());
  for (const auto& [value, p] : probabilities) {
    EXPECT_NEAR(seen[value], p, 4 * std::sqrt(p * (1 - p) / count)) << value;
  }
}

class RandomTest : public ::testing::Test {
  void SetUp() override { ManualSeed(1); }
};

TEST_F(RandomTest, AScopeDrawsFromItsGeneratorOnItsThreadAlone) {
  Generator process(1), same(7), own(7);
  {
    const GeneratorScope scope(own);
    EXPECT_EQ(Rand({4}).ToVector<float>(), Rand({4}, DType::kFloat32, same).ToVector<float>());
    std::thread([&] { EXPECT_EQ(DefaultGenerator().Next(), process.Next()); }).join();
  }
  EXPECT_EQ(DefaultGenerator().Next(), process.Next());
  EXPECT_EQ(own.Next(), same.Next());
}

TEST_F(RandomTest, ASeedFixesTheValuesWhateverTheThreads) {
  const auto draw = [](int threads, uint64_t seed) {
    ThreadBudget budget(threads);
    const ThreadBudget::Scope scope(budget);
    ManualSeed(seed);
    return Doubles(Dropout(Randn({kCount}) + Rand({kCount}), 0.5));
  };
  EXPECT_EQ(draw(1, 5), draw(3, 5));
  EXPECT_NE(draw(1, 5), draw(1, 6));
}

TEST_F(RandomTest, ThreadsNeverShareADraw) {
  std::vector<std::vector<uint64_t>> draws(4, std::vector<uint64_t>(kCount));
  std::vector<std::thread> threads;
  threads.reserve(draws.size());
  for (auto& own : draws) {
    threads.emplace_back(
        [&] { std::ranges::generate(own, [] { return DefaultGenerator().Next(); }); });
  }
  for (std::thread& thread : threads) thread.join();
  std::set<uint64_t> distinct;
  for (const auto& own : draws) distinct.insert(own.begin(), own.end());
  EXPECT_EQ(distinct.size(), 4 * kCount);
}

TEST_F(RandomTest, FloatsFollowTheirDistributions) {
  for (const DType dtype : {DType::kFloat16, DType::kFloat32, DType::kFloat64}) {
    ExpectUniform(Rand({kCount}, dtype), 0, 1);
    ExpectNormal(Randn({kCount}, dtype), 0, 1);
    ExpectUniform(UniformInPlace(T(Zeros({100, 1000}, dtype)), -2, 3), -2, 3);
    ExpectNormal(NormalInPlace(Zeros({kCount}, dtype), 1, 3), 1, 3);
  }
  const Tensor x = Rand({kCount}) - 0.5;
  EXPECT_NEAR(Mean(Slice(x, 0, 1, {}) * Slice(x, 0, 0, -1)).Item(), 0, 1e-3);
}

TEST_F(RandomTest, RoundingNeverReachesTheUpperBound) {
  EXPECT_THAT(Doubles(Rand({kCount}, DType::kBFloat16)), Each(::testing::Lt(1)));
  EXPECT_THAT(Doubles(UniformInPlace(Zeros({kCount}, DType::kBFloat16), 2, 3)),
              Each(AllOf(::testing::Ge(2), ::testing::Lt(3))));
}

TEST_F(RandomTest, ChoicesFollowTheirProbabilities) {
  ExpectFrequencies(Bernoulli(Full({kCount}, 0.2)), {{0, 0.8}, {1, 0.2}});
  const Tensor weights = Vector({0, 1, 3, 0, 4});
  ExpectFrequencies(Multinomial(weights, kCount, true), {{1, 0.125}, {2, 0.375}, {4, 0.5}});
  const Tensor rows = Multinomial(Expand(weights, {20000, 5}), 3);
  ExpectFrequencies(Slice(rows, 1, 0, 1), {{1, 0.125}, {2, 0.375}, {4, 0.5}});
  EXPECT_THAT(Doubles(Sum(rows, {1})), Each(1 + 2 + 4));
}

TEST_F(RandomTest, EveryPermutationIsEquallyLikely) {
  EXPECT_THAT(Doubles(Randperm(4)), UnorderedElementsAre(0, 1, 2, 3));
  std::vector<double> codes(6000);
  for (double& code : codes) code = Sum(Randperm(3) * Vector({100, 10, 1})).Item();
  constexpr double kP = 1.0 / 6;
  ExpectFrequencies(Vector(codes),
                    {{12, kP}, {21, kP}, {102, kP}, {120, kP}, {201, kP}, {210, kP}});
}

TEST_F(RandomTest, DropoutScalesWhatItKeeps) {
  const Tensor x = Ones({kCount});
  ExpectFrequencies(Dropout(x, 0.75), {{0, 0.75}, {4, 0.25}});
  const auto [y, kept] = NativeDropout(x, 0.5);
  EXPECT_EQ(Doubles(y), Doubles(kept * 2));
  EXPECT_EQ(Dropout(x, 0.5, /*train=*/false).identity(), x.identity());
  EXPECT_THAT(Doubles(Dropout(x, 1)), Each(0));
  ExpectOperatorProperties({EXAMPLE((ManualSeed(2), Dropout(x[0], 0.3)), {3, 19})});
}

TEST_F(RandomTest, OverwrittenValuesHaveNoGradient) {
  const Tensor x = RequireGrad(Ones({2}));
  Backward(Sum(NormalInPlace(x * 2) + x));
  EXPECT_THAT(Doubles(Gradient(x)), ElementsAre(1, 1));
}

TEST_F(RandomTest, InitialisersScaleByTheFans) {
  // The fans are 200 in and 800 out.
  const Tensor weight = RequireGrad(Zeros({200, 50, 2, 2}));
  const auto expect_within = [](const Tensor& x, double bound) { ExpectUniform(x, -bound, bound); };
  expect_within(KaimingUniformInPlace(weight), std::sqrt(6.0 / 200));
  ExpectNormal(KaimingNormalInPlace(weight, {.mode = "fan_out", .nonlinearity = "relu"}), 0, 0.05);
  ExpectNormal(KaimingNormalInPlace(weight, {.negative_slope = 2}), 0, std::sqrt(0.4 / 200));
  expect_within(XavierUniformInPlace(weight, 2), 2 * std::sqrt(6.0 / 1000));
  ExpectNormal(XavierNormalInPlace(weight), 0, std::sqrt(2.0 / 1000));
  const Tensor bias = RequireGrad(Zeros({200}));
  expect_within(InitConvInPlace(weight, bias), 1 / std::sqrt(200));
  expect_within(bias, 1 / std::sqrt(200));
  expect_within(InitLinearInPlace(Zeros({400, 100})), 0.1);
  const Tensor table = InitEmbeddingInPlace(RequireGrad(Zeros({400, 100})), -1);
  ExpectNormal(Slice(table, 0, 0, -1), 0, 1);
  EXPECT_THAT(Doubles(Slice(table, 0, -1, {})), Each(DoubleNear(0, 0)));
}

TEST_F(RandomTest, RejectsBadInput) {
  const Tensor x = Ones({2, 2});
  WEFT_EXPECT_ERROR(Rand({1}, DType::kInt32), kUnimplemented, "aten::rand", "int32");
  WEFT_EXPECT_ERROR(Randn({-1}), kInvalidArgument, "aten::randn");
  WEFT_EXPECT_ERROR(UniformInPlace(x, 2, 1), kInvalidArgument, "[2, 1) is not a range");
  WEFT_EXPECT_ERROR(NormalInPlace(x, 0, -1), kInvalidArgument, "not -1");
  WEFT_EXPECT_ERROR(Randperm(300, DType::kUInt8), kInvalidArgument, "from 0 to 299");
  WEFT_EXPECT_ERROR(Bernoulli(x * 2), kInvalidArgument, "not 2");
  WEFT_EXPECT_ERROR(Dropout(x, NAN), kInvalidArgument, "aten::dropout", "not nan");
  WEFT_EXPECT_ERROR(Multinomial(x, 3), kInvalidArgument, "3 samples from 2 categories without");
  WEFT_EXPECT_ERROR(Multinomial(x * 0, 1), kInvalidArgument, "all 2 weights");
  WEFT_EXPECT_ERROR(Multinomial(-x, 1), kInvalidArgument, "not -1");
  WEFT_EXPECT_ERROR(XavierNormalInPlace(Ones({2})), kInvalidArgument, "float32[2]");
  WEFT_EXPECT_ERROR(KaimingNormalInPlace(x, {.mode = "in"}), kInvalidArgument, "not \"in\"");
  WEFT_EXPECT_ERROR(InitEmbeddingInPlace(x, 2), kInvalidArgument, "no row 2");
}

}  // namespace
}  // namespace weft
