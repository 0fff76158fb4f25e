// What holds for every differentiable operator, on every instruction set that this machine has.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>
#include <string>
#include <vector>

#include "core/autograd/autograd.h"
#include "core/ops/elementwise.h"
#include "core/ops/ops.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Tensors = std::vector<Tensor>;

struct Example {
  std::string text;
  std::vector<Shape> shapes;
  std::function<Tensor(const Tensors&)> function;
};

// The inputs are x[0], x[1] and so on, of the shapes that follow the expression.
#define EXAMPLE(expression, ...) \
  (Example{#expression, {__VA_ARGS__}, [](const Tensors& x) { return expression; }})

Tensor Labels(ShapeView shape, int64_t classes) {
  Generator generator(1);
  return RandInt(shape, 0, classes, generator);
}

Tensor Weights(int64_t classes, const Tensor& like) {
  Generator generator(2);
  return To(Uniform({classes}, 0.5, 2, generator), like.dtype());
}

// Sizes of 19 and 37 span whole vectors and leave a part of one.
std::vector<Example> Examples() {
  using enum Reduction;
  return {
      EXAMPLE(x[0] + x[1], {3, 19}, {19}),
      EXAMPLE(Add(x[0], x[1], 2.5), {3, 1, 2}, {4, 1}),
      EXAMPLE(Sub(x[0], x[1], 3), {}, {2, 3}),
      EXAMPLE(x[0] * x[1], {2, 1, 3}, {2, 4, 1}),
      EXAMPLE(x[0] * x[0] - 2 * x[0], {37}),
      EXAMPLE(x[0] * x[1], {0, 3}, {3}),
      EXAMPLE(x[0] / (x[1] + 3), {2, 19}, {2, 1}),
      EXAMPLE(1 / (3 - x[0]) + -x[0] / 4, {5}),
      EXAMPLE(Relu(x[0]), {2, 37}),
      EXAMPLE(LogSoftmax(x[0], -1), {3, 37}),
      EXAMPLE(LogSoftmax(x[0], 0), {3, 2, 4}),
      EXAMPLE(LogSoftmax(x[0], 0), Shape{}),
      EXAMPLE(LogSoftmax(x[0], 1), {2, 0}),
      EXAMPLE(Sum(x[0]), {3, 37}),
      EXAMPLE(Sum(x[0]), Shape{}),
      EXAMPLE(Sum(x[0], {0}), {7, 19}),
      EXAMPLE(Sum(x[0], {0, 2}, true), {2, 3, 4, 2}),
      EXAMPLE(Mean(x[0], {-1, 1}), {2, 3, 1, 4}),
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
      EXAMPLE(CrossEntropy(x[0], Labels({4}, 10)), {4, 10}),
      EXAMPLE(CrossEntropy(x[0], Labels({2, 4}, 3), {}, kNone, 0, 0.3), {2, 3, 4}),
      EXAMPLE(CrossEntropy(x[0], Labels({6}, 3), Weights(3, x[0]), kMean, 2, 0.1), {6, 3}),
      EXAMPLE(CrossEntropy(x[0], x[1], x[2], kSum, -100, 0.1), {2, 3, 2}, {2, 3, 2}, {3}),
      EXAMPLE(Transpose(x[0], 0, 2), {2, 3, 4}),
      EXAMPLE(Slice(x[0], 1, 1, 6, 2), {2, 7, 2}),
      EXAMPLE(Reshape(x[0], {4, -1}), {2, 3, 4}),
      EXAMPLE(Reshape(Slice(x[0], 1, 0, 4), {3, 2, 1, 4}), {3, 5, 2}),
      EXAMPLE(Expand(x[0], {2, -1, 4}), {3, 1}),
      EXAMPLE(Clone(x[0], MemoryFormat::kChannelsLast), {2, 3, 2, 2}),
      EXAMPLE(To(x[0], DType::kFloat64), {5}),
  };
}

void Append(const Tensor& x, std::vector<double>& values) {
  for (const double value : To(x, DType::kFloat64).ToVector<double>()) values.push_back(value);
}

// The same values with other strides: every `spacing`th element, the first dimension fastest.
Tensor Reversed(const Tensor& x, int64_t spacing) {
  Shape strides;
  int64_t stride = spacing;
  for (const int64_t size : x.shape()) {
    strides.push_back(stride);
    stride *= size;
  }
  Tensor copy = Tensor::FromStorage(Zeros({stride + 1}, x.dtype()).storage(), x.dtype(), x.shape(),
                                    strides, 1);
  ops::CopyInto(copy, x);
  return copy;
}

class OperatorProperties : public ::testing::TestWithParam<int64_t> {
 protected:
  OperatorProperties() { hwy::SetSupportedTargetsForTest(GetParam()); }
  ~OperatorProperties() override { hwy::SetSupportedTargetsForTest(0); }

  static Tensors Inputs(const Example& example) {
    Generator generator(3);
    Tensors inputs;
    for (const Shape& shape : example.shapes) {
      inputs.push_back(Uniform(shape, -1, 1, generator, DType::kFloat64));
    }
    return inputs;
  }

  // A scalar that depends differently on each element of `y`.
  static Tensor Project(const Tensor& y) {
    Generator generator(4);
    return Sum(y * Uniform(y.shape(), -1, 1, generator, DType::kFloat64));
  }

  // The result and then every gradient, with each input passed through `prepare`.
  static std::vector<double> Evaluate(const Example& example,
                                      const std::function<Tensor(const Tensor&)>& prepare) {
    Tensors inputs = Inputs(example);
    for (Tensor& input : inputs) input = RequireGrad(prepare(input));
    const Tensor y = example.function(inputs);
    Backward(Project(y));
    std::vector<double> values;
    Append(y, values);
    for (const Tensor& input : inputs) Append(Grad(input), values);
    return values;
  }

  static void ExpectSameAsDenseFloat64(const std::function<Tensor(const Tensor&)>& prepare,
                                       double tolerance) {
    for (const Example& example : Examples()) {
      EXPECT_THAT(Evaluate(example, prepare),
                  Pointwise(DoubleNear(tolerance), Evaluate(example, Detach)))
          << example.text;
    }
  }
};

TEST_P(OperatorProperties, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  for (const Example& example : Examples()) {
    const Tensors inputs = Inputs(example);
    std::vector<double> expected;
    Append(example.function(inputs), expected);
    for (const Tensor& input : inputs) {
      for (double& element : absl::MakeSpan(input.data<double>(), input.numel())) {
        const double original = element;
        element = original + kStep;
        const double above = Project(example.function(inputs)).Item();
        element = original - kStep;
        const double below = Project(example.function(inputs)).Item();
        element = original;
        expected.push_back((above - below) / (2 * kStep));
      }
    }
    EXPECT_THAT(Evaluate(example, Detach), Pointwise(DoubleNear(1e-7), expected)) << example.text;
  }
}

TEST_P(OperatorProperties, StridedEqualsContiguous) {
  for (const int64_t spacing : {1, 3}) {
    ExpectSameAsDenseFloat64([=](const Tensor& x) { return Reversed(x, spacing); }, 1e-12);
    ExpectSameAsDenseFloat64(
        [=](const Tensor& x) { return Reversed(To(x, DType::kFloat32), spacing); }, 1e-5);
  }
}

TEST_P(OperatorProperties, NarrowFloatsFollowFloat64) {
  ExpectSameAsDenseFloat64([](const Tensor& x) { return To(x, DType::kFloat32); }, 1e-5);
  ExpectSameAsDenseFloat64([](const Tensor& x) { return To(x, DType::kFloat16); }, 2e-2);
}

TEST_P(OperatorProperties, RowsLongerThanTheBuffersAreComputedWhole) {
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

INSTANTIATE_TEST_SUITE_P(, OperatorProperties,
                         ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace weft
