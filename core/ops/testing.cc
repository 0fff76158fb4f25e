#include "core/ops/testing.h"

#include <hwy/targets.h>

#include "core/autograd/compiled_backward.h"
#include "core/ops/elementwise.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Function = std::function<Tensor(const Tensors&)>;
using Prepare = std::function<Tensor(const Tensor&)>;

void Append(const Tensor& x, std::vector<double>& values) {
  for (const double value : Doubles(x)) values.push_back(value);
}

Tensors Inputs(const Example& example, const Prepare& prepare) {
  Generator generator(3);
  Tensors inputs;
  for (const Shape& shape : example.shapes) {
    inputs.push_back(RequireGrad(prepare(Uniform(shape, -1, 1, generator, DType::kFloat64))));
  }
  return inputs;
}

// A scalar that depends differently on each element of `y`.
Tensor Project(const Tensor& y, uint64_t seed = 4) {
  Generator generator(seed);
  return Sum(ToDense(y) * Uniform(y.shape(), -1, 1, generator, DType::kFloat64));
}

Tensor OrZeros(const Tensor& gradient, const Tensor& input) {
  return gradient.defined() ? gradient : Zeros(input.shape());
}

// The result and then every gradient, with each input passed through `prepare`.
std::vector<double> Evaluate(const Example& example, const Prepare& prepare,
                             CompiledBackward* compiled = nullptr) {
  const Tensors inputs = Inputs(example, prepare);
  const Tensor y = example.function(inputs);
  compiled != nullptr ? compiled->Run(Project(y)) : Backward(Project(y));
  std::vector<double> values = Doubles(y);
  for (const Tensor& input : inputs) Append(OrZeros(Gradient(input), input), values);
  return values;
}

void ExpectFiniteDifferences(const Tensors& inputs, const Function& scalar, double tolerance) {
  constexpr double kStep = 1e-6;
  const Tensors gradients = Gradients({scalar(inputs)}, inputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::vector<double> expected;
    for (double& element : absl::MakeSpan(inputs[i].data<double>(), inputs[i].numel())) {
      const double original = element;
      element = original + kStep;
      const double above = scalar(inputs).Item();
      element = original - kStep;
      expected.push_back((above - scalar(inputs).Item()) / (2 * kStep));
      element = original;
    }
    EXPECT_THAT(Doubles(OrZeros(gradients[i], inputs[i])),
                Pointwise(DoubleNear(tolerance), expected))
        << "input " << i;
  }
}

void ExpectDerivatives(const Example& example) {
  const Tensors inputs = Inputs(example, Detach);
  ExpectFiniteDifferences(
      inputs, [&](const Tensors& x) { return Project(example.function(x)); }, 1e-7);

  SCOPED_TRACE("gradients of gradients");
  // Squared, so that the gradient that the operator is given has a history too.
  const auto squared = [&](const Tensors& x) {
    const Tensor y = ToDense(example.function(x));
    return Project(y * (y + 1));
  };
  const Tensors plain = Gradients({squared(inputs)}, inputs);
  const Tensors recorded = Gradients({squared(inputs)}, inputs, {.create_graph = true});
  for (size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_THAT(Doubles(OrZeros(recorded[i], inputs[i])),
                Pointwise(DoubleNear(1e-9), Doubles(OrZeros(plain[i], inputs[i]))));
  }
  const auto of_gradients = [&](const Tensors& x) {
    Tensor total = Sum(x[0]) * 0;
    uint64_t seed = 5;
    for (const Tensor& gradient : Gradients({squared(x)}, x, {.create_graph = true})) {
      if (gradient.defined()) total = total + Project(gradient, ++seed);
    }
    return total;
  };
  ExpectFiniteDifferences(inputs, of_gradients, 1e-5);
}

void ExpectSameInEveryForm(const Example& example, double narrow_slack) {
  const std::vector<double> expected = Evaluate(example, Detach);
  const auto expect = [&](const char* form, double tolerance, const Prepare& prepare) {
    EXPECT_THAT(Evaluate(example, prepare), Pointwise(DoubleNear(tolerance), expected)) << form;
  };
  const auto narrow = [](const Tensor& x) { return To(x, DType::kFloat32); };
  expect("float32", 1e-5 * narrow_slack, narrow);
  expect("float16", 2e-2 * narrow_slack, [](const Tensor& x) { return To(x, DType::kFloat16); });
  for (const int64_t spacing : {1, 3}) {
    expect("strided", 1e-12, [&](const Tensor& x) { return Reversed(x, spacing); });
    expect("strided float32", 1e-5 * narrow_slack,
           [&](const Tensor& x) { return Reversed(narrow(x), spacing); });
  }
  CompiledBackward compiled;
  EXPECT_EQ(Evaluate(example, Detach, &compiled), expected);
  EXPECT_EQ(Evaluate(example, Detach, &compiled), expected);
  EXPECT_EQ(compiled.counts().replayed, 1);
}

}  // namespace

void ExpectOperatorProperties(const std::vector<Example>& examples, double narrow_slack) {
  for (const Example& example : examples) {
    SCOPED_TRACE(example.text);
    EXPECT_EQ(StatusOf([&] {
                ExpectDerivatives(example);
                ForEachInstructionSet([&] { ExpectSameInEveryForm(example, narrow_slack); });
              }),
              absl::OkStatus());
  }
}

void ForEachInstructionSet(const std::function<void()>& body) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
}

Tensor Labels(ShapeView shape, int64_t classes) {
  Generator generator(1);
  return RandInt(shape, 0, classes, generator);
}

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

std::vector<double> Doubles(const Tensor& x) {
  return To(ToDense(x), DType::kFloat64).ToVector<double>();
}

}  // namespace weft
