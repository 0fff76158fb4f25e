// Known values and errors. What holds for every operator is checked through testing.h.

#include "core/ops/ops.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "core/autograd/autograd.h"
#include "core/function/value_traits.h"
#include "core/ops/builtin.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::Pointwise;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

Tensor Floats(const std::vector<float>& values, ShapeView shape) {
  return Tensor::FromData<float>(values, shape);
}
Tensor Ints(const std::vector<int64_t>& values, ShapeView shape) {
  return Tensor::FromData<int64_t>(values, shape);
}
Tensor OneToSix() { return Floats({1, 2, 3, 4, 5, 6}, {2, 3}); }

// "float32[2]: 1 2".
std::string Print(const Tensor& x) {
  std::string text = Describe(x) + ":";
  for (const double value : Doubles(x)) text += absl::StrFormat(" %.5g", value);
  return text;
}

#define EXPECT_ERROR(expression, text) \
  EXPECT_THAT(StatusOf([&] { expression; }).ToString(), HasSubstr(text))

TEST(Arithmetic, Broadcasts) {
  EXPECT_EQ(Print(OneToSix() + Floats({10, 20, 30}, {3})), "float32[2, 3]: 11 22 33 14 25 36");
  EXPECT_EQ(Print(Floats({1, 2}, {2, 1}) * Floats({3, 4}, {2})), "float32[2, 2]: 3 4 6 8");
  EXPECT_EQ(Print(Sub(OneToSix(), 1, 2)), "float32[2, 3]: -1 0 1 2 3 4");
  EXPECT_EQ(Print(6 / -OneToSix()), "float32[2, 3]: -6 -3 -2 -1.5 -1.2 -1");
  EXPECT_EQ(Print(Zeros({0, 1}) + Ones({3})), "float32[0, 3]:");
}

TEST(Arithmetic, PromotesAsPyTorchDoes) {
  const Tensor ints = Ints({1, 2}, {2});
  EXPECT_EQ(Print(ints * 3), "int64[2]: 3 6");
  EXPECT_EQ(Print(ints * 0.5), "float32[2]: 0.5 1");
  EXPECT_EQ(Print(ints / 2), "float32[2]: 0.5 1");
  EXPECT_EQ(Print(ints + Ones({}, DType::kFloat64)), "float64[2]: 2 3");
  EXPECT_EQ(Print(Ones({1}) + Ones({}, DType::kFloat64)), "float32[1]: 2");
  EXPECT_EQ(Print(Ones({1}, DType::kFloat16) + Ones({1}, DType::kBFloat16)), "float32[1]: 2");
  EXPECT_EQ(Print(Full({1}, 200, DType::kUInt8) + Full({1}, 100, DType::kInt8)), "int16[1]: 300");
  EXPECT_EQ(Print(Full({1}, 200, DType::kUInt8) + 100), "uint8[1]: 44");
  EXPECT_EQ(Print(Eq(ints, 2) + Eq(ints, ints)), "bool[2]: 1 1");
}

TEST(Arithmetic, KeepsEveryBitOfAnInt64) {
  EXPECT_THAT((Ints({kHuge}, {1}) - 1).ToVector<int64_t>(), ElementsAre(kHuge - 1));
  EXPECT_EQ(Print(Eq(Ints({kHuge, kHuge - 1}, {2}), kHuge)), "bool[2]: 1 0");
}

TEST(Arithmetic, ComparesInTheCommonDType) {
  EXPECT_EQ(Print(Eq(Full({1}, 0.1, DType::kFloat16), 0.1)), "bool[1]: 1");
  EXPECT_EQ(Print(Eq(Floats({kNan, 0.1F}, {2}), Floats({kNan, 0.1F}, {2}))), "bool[2]: 0 1");
}

TEST(Arithmetic, RejectsBadInput) {
  EXPECT_ERROR(OneToSix() + Ones({2}), "aten::add: shapes [2, 3] and [2] do not broadcast");
  EXPECT_ERROR(OneToSix() * Tensor(), "aten::mul: got an undefined tensor");
  EXPECT_ERROR(-Ones({1}, DType::kBool), "UNIMPLEMENTED: aten::neg: not implemented for bool");
  EXPECT_ERROR(Add(Ints({1}, {1}), 1, 0.5), "a float64 alpha cannot scale int64");
}

TEST(Reduction, GivesKnownValues) {
  EXPECT_EQ(Print(Sum(OneToSix())), "float32[]: 21");
  EXPECT_EQ(Print(Sum(OneToSix(), {0})), "float32[3]: 5 7 9");
  EXPECT_EQ(Print(Mean(OneToSix(), {-1}, /*keepdim=*/true)), "float32[2, 1]: 2 5");
  EXPECT_EQ(Print(Sum(Reshape(OneToSix(), {2, 3, 1}) * Ones({2}), {0, 2})), "float32[3]: 10 14 18");
  EXPECT_EQ(Print(Sum(Ones({300}, DType::kBool))), "int64[]: 300");
  EXPECT_EQ(Print(Sum(Zeros({0, 2}), {0})), "float32[2]: 0 0");
  EXPECT_THAT(Mean(Zeros({0})).Item(), IsNan());
}

TEST(Reduction, LongSumsStayAccurate) {
  EXPECT_NEAR(Mean(Full({1 << 22}, 0.1)).Item(), 0.1, 1e-6);
  EXPECT_THAT(Doubles(Mean(Full({1 << 20, 3}, 0.1), {0})), Each(DoubleNear(0.1, 1e-6)));
}

TEST(Reduction, ArgmaxFindsTheFirstMaximumOrNan) {
  const Tensor x = Floats({1, 7, 7, 9, kNan, 2}, {2, 3});
  EXPECT_EQ(Print(Argmax(x, 1)), "int64[2]: 1 1");
  EXPECT_EQ(Print(Argmax(x, 0, /*keepdim=*/true)), "int64[1, 3]: 1 1 0");
  EXPECT_EQ(Print(Argmax(x)), "int64[]: 4");
}

TEST(Reduction, RejectsBadInput) {
  EXPECT_ERROR(Sum(OneToSix(), {2}), "aten::sum: float32[2, 3] has no dimension 2");
  EXPECT_ERROR(Sum(OneToSix(), {1, -1}), "dimension 1 is repeated");
  EXPECT_ERROR(Mean(Ints({1}, {1})), "aten::mean: not implemented for int64");
  EXPECT_ERROR(Argmax(Zeros({2, 0}), 1), "no elements");
}

TEST(Matmul, GivesKnownValuesInEveryNumericDType) {
  for (const DType dtype : kAllDTypes) {
    if (dtype == DType::kBool) continue;
    const Tensor x = To(OneToSix(), dtype);
    EXPECT_EQ(Mm(x, T(x)).dtype(), dtype);
    EXPECT_THAT(Doubles(Mm(x, T(x))), ElementsAre(14, 32, 32, 77));
    EXPECT_THAT(Doubles(Linear(x, x, To(Floats({1, 2}, {2}), dtype))), ElementsAre(15, 34, 33, 79));
  }
  EXPECT_EQ(Print(Addmm(Ones({}), OneToSix(), Ones({3, 1}), 2, 10)), "float32[2, 1]: 62 152");
  EXPECT_EQ(Print(Addmm(Full({}, kNan), OneToSix(), Ones({3, 1}), 0)), "float32[2, 1]: 6 15");
  EXPECT_EQ(Print(Mm(Ones({2, 0}), Ones({0, 1}))), "float32[2, 1]: 0 0");
  EXPECT_EQ(Print(Mm(Expand(Ones({}), {1, 2}), OneToSix())), "float32[1, 3]: 5 7 9");
}

TEST(Matmul, RejectsBadInput) {
  EXPECT_ERROR(Mm(OneToSix(), OneToSix()), "cannot multiply float32[2, 3] by float32[2, 3]");
  EXPECT_ERROR(Mm(OneToSix(), Ones({3, 1}, DType::kFloat64)), "aten::mm: dtypes differ");
  EXPECT_ERROR(Linear(OneToSix(), Ones({4, 2})), "input float32[2, 3] does not fit weight");
  EXPECT_ERROR(Linear(OneToSix(), Ones({4, 3}), Ones({3})), "aten::linear: cannot add float32[3]");
}

TEST(Activation, ReluKeepsNan) {
  EXPECT_THAT(Doubles(Relu(Floats({-1, 0, 2, kNan}, {4}))), ElementsAre(0, 0, 2, IsNan()));
}

TEST(Activation, LogSoftmaxSurvivesExtremes) {
  const Tensor x = Floats({1000, 1000, -1e30F, 0, -kInfinity, 3}, {3, 2});
  EXPECT_EQ(Print(LogSoftmax(x, 1)), "float32[3, 2]: -0.69315 -0.69315 -1e+30 0 -inf 0");
  EXPECT_THAT(Doubles(LogSoftmax(Floats({kNan, 1, 2, kInfinity}, {2, 2}), 1)), Each(IsNan()));
  EXPECT_ERROR(LogSoftmax(Ints({1}, {1}), 0), "aten::log_softmax: not implemented for int64");
}

TEST(Loss, NllLossWeighsAndIgnores) {
  const Tensor target = Ints({2, 0}, {2});
  const Tensor weight = Floats({3, 0, 1}, {3});
  EXPECT_EQ(Print(NllLoss(OneToSix(), target)), "float32[]: -3.5");
  EXPECT_EQ(Print(NllLoss(OneToSix(), target, weight)), "float32[]: -3.75");
  EXPECT_EQ(Print(NllLoss(OneToSix(), target, weight, Reduction::kNone, 2)), "float32[2]: 0 -12");
}

TEST(Loss, CrossEntropyOfIndicesEqualsThatOfOneHotProbabilities) {
  const Tensor target = Ints({2, 0}, {2});
  const Tensor one_hot = Floats({0, 0, 1, 1, 0, 0}, {2, 3});
  const Tensor weight = Floats({3, 2, 1}, {3});
  EXPECT_EQ(Print(CrossEntropyLoss(OneToSix(), target)), "float32[]: 1.4076");
  EXPECT_THAT(Doubles(CrossEntropyLoss(OneToSix(), target, weight, Reduction::kNone, -100, 0.2)),
              Pointwise(DoubleNear(1e-5), Doubles(CrossEntropyLoss(OneToSix(), one_hot, weight,
                                                                   Reduction::kNone, -100, 0.2))));
}

TEST(Loss, RejectsBadInput) {
  const Tensor x = OneToSix();
  EXPECT_ERROR(CrossEntropyLoss(x, Ints({0, 3}, {2})),
               "target 3 of sample 1 is out of range for 3");
  EXPECT_ERROR(NllLoss(x, Ints({-1, 0}, {2})), "target -1 of sample 0 is out of range");
  EXPECT_ERROR(CrossEntropyLoss(x, Ints({0}, {1})),
               "target int64[1] does not fit input float32[2, 3]");
  EXPECT_ERROR(CrossEntropyLoss(x, Zeros({2})), "class indices must be int64");
  EXPECT_ERROR(CrossEntropyLoss(x, Ints({0, 0}, {2}), Ones({2})), "weight float32[2] does not fit");
}

TEST(View, SharesStorageWhereStridesAllow) {
  const Tensor x = OneToSix();
  for (const Tensor& view : {T(x), Slice(x, 1, 1, 3), Reshape(x, {-1}), Expand(x, {2, 2, -1}),
                             Reshape(T(x), {3, 1, 2}), Detach(x), To(x, DType::kFloat32)}) {
    EXPECT_EQ(view.storage(), x.storage()) << Describe(view);
  }
  EXPECT_NE(Reshape(T(x), {6}).storage(), x.storage());
  EXPECT_NE(Clone(x).storage(), x.storage());
}

TEST(View, GivesKnownValues) {
  const Tensor x = OneToSix();
  EXPECT_EQ(Print(Reshape(T(x), {-1})), "float32[6]: 1 4 2 5 3 6");
  EXPECT_EQ(Print(Slice(x, -1, -100, kHuge, 2)), "float32[2, 2]: 1 3 4 6");
  EXPECT_EQ(Print(Slice(x, 0, -1, {}, kHuge)), "float32[1, 3]: 4 5 6");
  EXPECT_EQ(Print(Slice(x, 0, 2, 1)), "float32[0, 3]:");
  EXPECT_EQ(Print(Expand(Slice(x, 1, 0, 1), {2, 2})), "float32[2, 2]: 1 1 4 4");
}

TEST(View, RejectsBadInput) {
  const Tensor x = OneToSix();
  EXPECT_ERROR(Reshape(x, {4, -1}), "cannot give float32[2, 3] the shape [4, -1]");
  EXPECT_ERROR(Reshape(x, {-1, -1}), "cannot give");
  EXPECT_ERROR(Reshape(x, {kHuge, kHuge}), "cannot give");
  EXPECT_ERROR(Expand(x, {4, 3}), "cannot expand float32[2, 3] to [4, 3]");
  EXPECT_ERROR(Expand(x, {-1, 2, 3}), "aten::expand: the shape [-1, 2, 3] has a negative size");
  EXPECT_ERROR(Expand(x, {kHuge, 2, 3}), "overflows");
  EXPECT_ERROR(Slice(x, 0, 0, 1, 0), "step must be positive");
  EXPECT_ERROR(Transpose(x, 0, -3), "has no dimension -3");
}

TEST(Copy, ConvertsAndLaysOut) {
  const Tensor x = Floats({-1.9F, 0, 1e-30F, 300}, {4});
  EXPECT_EQ(Print(To(x, DType::kInt64)), "int64[4]: -1 0 0 300");
  EXPECT_EQ(Print(To(x, DType::kBool)), "bool[4]: 1 0 1 1");
  EXPECT_THAT(Clone(T(OneToSix())).strides(), ElementsAre(1, 3));
  EXPECT_THAT(Clone(Zeros({2, 3, 4, 5}), MemoryFormat::kChannelsLast).strides(),
              ElementsAre(60, 1, 15, 3));
  EXPECT_ERROR(Clone(x, MemoryFormat::kChannelsLast), "needs 4 dimensions");
}

TEST(Creation, RejectsBadInput) {
  EXPECT_ERROR(Zeros({-1}), "aten::zeros: the shape [-1] has a negative size");
  EXPECT_ERROR(Full({1}, 128, DType::kInt8), "128 does not fit in int8");
  EXPECT_ERROR(Full({1}, kNan, DType::kInt64), "nan does not fit in int64");
}

TEST(Random, IsSeededAndUniform) {
  constexpr int64_t kCount = 20000;
  Generator generator(7), same(7), other(8);
  const Tensor x = Uniform({kCount}, -1, 3, generator);
  EXPECT_EQ(Doubles(x), Doubles(Uniform({kCount}, -1, 3, same)));
  EXPECT_NE(Doubles(x), Doubles(Uniform({kCount}, -1, 3, other)));
  for (const Tensor& bins : {To(x + 1, DType::kInt64), RandInt({kCount}, -2, 2, generator) + 2}) {
    const Tensor counts = Sum(Eq(bins, Ints({0, 1, 2, 3}, {4, 1})), {1});
    EXPECT_EQ(Sum(counts).Item(), kCount);
    EXPECT_THAT(Doubles(counts), Each(DoubleNear(kCount / 4.0, 250)));
  }
  EXPECT_ERROR(RandInt({1}, 2, 2, generator), "[2, 2) is empty");
  EXPECT_ERROR(Uniform({1}, 0, kInfinity, generator), "is not a range of float32");
}

TEST(History, IsRecordedOnlyWhereNeeded) {
  const Tensor x = RequireGrad(OneToSix());
  EXPECT_TRUE((x * 2).requires_grad());
  EXPECT_FALSE((Detach(x) * 2).requires_grad());
  EXPECT_FALSE(To(x, DType::kInt64).requires_grad());
  const NoGrad no_grad;
  EXPECT_FALSE((x * 2).requires_grad());
}

TEST(History, GivesEachInputItsOwnShapeAndDType) {
  const Tensor x = RequireGrad(Ones({2, 1}, DType::kFloat16));
  Backward(Sum(x * OneToSix()));
  EXPECT_EQ(Print(Gradient(x)), "float16[2, 1]: 6 15");
}

TEST(History, ChecksAndFreesOnlyWhatTheGradientUses) {
  const Tensor x = RequireGrad(OneToSix());
  const Tensor factor = OneToSix();
  const Tensor loss = Sum(x * factor);
  x.storage()->BumpVersion();
  Backward(loss);
  EXPECT_ERROR(Backward(loss), "aten::mul needs a value that an earlier backward freed");
  const Tensor stale = Sum(x * factor);
  factor.storage()->BumpVersion();
  EXPECT_ERROR(Backward(stale), "modified in place");
}

template <class... A>
std::string CallBuiltin(std::string_view name, A&&... arguments) {
  CallContext context;
  const absl::StatusOr<Value> result =
      BuiltinOperators().Call(name, context, MakeArguments(std::forward<A>(arguments)...));
  return result.ok() ? Print(result->ToTensor()) : result.status().ToString();
}

TEST(Builtin, BindsSchemas) {
  const Tensor x = Floats({1, 2}, {2});
  EXPECT_EQ(CallBuiltin("aten::add.Tensor", x, x, Kw("alpha", 2)), "float32[2]: 3 6");
  EXPECT_EQ(CallBuiltin("aten::add", x, 0.5), "float32[2]: 1.5 2.5");
  EXPECT_EQ(CallBuiltin("aten::sum", OneToSix(), 1), "float32[2]: 6 15");
  EXPECT_EQ(CallBuiltin("aten::full", Shape{2}, 7), "int64[2]: 7 7");
  EXPECT_EQ(CallBuiltin("aten::linear", x, Ones({1, 2})), "float32[1]: 3");
}

TEST(Builtin, RejectsBadInput) {
  EXPECT_THAT(CallBuiltin("aten::zeros", Shape{2}, Kw("device", "cuda")),
              HasSubstr("aten::zeros: there is no device cuda:0"));
  EXPECT_THAT(CallBuiltin("aten::nll_loss", Ones({2}), Ints({0}, {}), Kw("reduction", 3)),
              HasSubstr("3 is not the number of a reduction"));
}

}  // namespace
}  // namespace weft
