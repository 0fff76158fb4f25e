// Each kernel, forward and backward, against the CPU's result.

#include <cmath>
#include <filesystem>

#include "core/ops/builtin.h"
#include "core/tensor/testing.h"
#include "tests/gpu/support.h"

namespace weft::gpu {
namespace {

using Tensors = std::vector<Tensor>;
using Formula = std::function<Tensor(const Tensors&)>;

Tensor Indices(ShapeView shape, int64_t end) { return RandInt(shape, 0, end); }

void ExpectClose(const Tensor& got, const Tensor& want) {
  ASSERT_EQ(got.defined(), want.defined());
  if (!want.defined()) return;
  ASSERT_EQ(Describe(got), Describe(want) + " on cuda:0");
  const double tolerance = !IsFloating(want.dtype())        ? 0
                           : ElementSize(want.dtype()) == 2 ? 3e-2
                                                            : 2e-4;
  const auto ours = To(Detach(got), DType::kFloat64).ToVector<double>();
  const auto theirs = To(Detach(want), DType::kFloat64).ToVector<double>();
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    ASSERT_NEAR(ours[i], theirs[i], tolerance * (1 + std::abs(theirs[i]))) << "element " << i;
  }
}

// The result, and then the gradient of each input.
Tensors Evaluate(const Formula& formula, Tensors inputs, Device device) {
  for (Tensor& x : inputs) {
    x = x.DenseCopy().On(device);
    if (IsFloating(x.dtype())) RequireGrad(x);
  }
  Tensors results = {formula(inputs)};
  if (!results[0].requires_grad()) return results;
  Generator generator(1);
  const Tensor seed = Rand(results[0].shape(), results[0].dtype(), generator);
  Backward({results[0]}, {.root_gradients = {seed.On(device)}});
  for (const Tensor& x : inputs) results.push_back(x.requires_grad() ? Gradient(x) : Tensor());
  return results;
}

void ExpectSame(const Formula& formula, const Tensors& inputs) {
  const Tensors want = Evaluate(formula, inputs, kCpu), got = Evaluate(formula, inputs, First());
  ASSERT_EQ(got.size(), want.size());
  for (size_t i = 0; i < want.size(); ++i) {
    SCOPED_TRACE(i == 0 ? "the result" : "the gradient of input " + std::to_string(i - 1));
    ExpectClose(got[i], want[i]);
  }
}

class Kernels : public ::testing::TestWithParam<DType> {
 protected:
  Kernels() { ManualSeed(7); }

  static Tensor Normal(ShapeView shape) { return Randn(shape, GetParam()); }
};

// `formula` uses the inputs as x[0], x[1] and so on, and must not leave the device.
#define WEFT_EXPECT_KERNEL(formula, ...)                                 \
  do {                                                                   \
    SCOPED_TRACE(#formula);                                              \
    const int64_t trips = TripsThroughHost();                            \
    ExpectSame([](const Tensors& x) { return formula; }, {__VA_ARGS__}); \
    EXPECT_EQ(TripsThroughHost(), trips);                                \
  } while (false)

// The number of tensors that it needs, or 0 if it needs anything else or gives more than one.
size_t TensorsNeeded(const Schema& schema) {
  if (schema.returns().size() != 1 || schema.returns()[0].kind != Type::Kind::kTensor) return 0;
  size_t count = 0;
  for (const Parameter& parameter : schema.parameters()) {
    if (parameter.default_value) continue;
    if (parameter.type.kind != Type::Kind::kTensor) return 0;
    ++count;
  }
  return count;
}

TEST(AllOperators, ThatNeedOnlyTensorsAgreeWithTheCpu) {
  int compared = 0;
  for (const Schema* schema : BuiltinOperators().Schemas()) {
    const std::string& name = schema->full_name();
    const size_t count = TensorsNeeded(*schema);
    const bool moves = name == "aten::cpu" || name == "aten::cuda" || name == "aten::pin_memory";
    if (count == 0 || moves || name.starts_with("aten::empty")) continue;
    const Formula formula = [&](const Tensors& x) {
      ManualSeed(3);
      Arguments arguments;
      for (const Tensor& input : x) arguments.positional.emplace_back(Clone(input));
      CallContext context;
      return ValueOrThrow(BuiltinOperators().Call(name, context, std::move(arguments))).ToTensor();
    };
    for (const DType dtype :
         {DType::kFloat32, DType::kFloat64, DType::kBFloat16, DType::kInt32, DType::kBool}) {
      SCOPED_TRACE(name + " of " + std::string(DTypeName(dtype)));
      Generator generator(5);
      Tensors inputs(count);
      for (Tensor& x : inputs) {
        x = To(IsFloating(dtype) ? Uniform({6, 6}, -2, 2, generator)
                                 : RandInt({6, 6}, 0, 5, generator),
               dtype);
      }
      if (!StatusOf([&] { Evaluate(formula, inputs, kCpu); }).ok()) continue;
      const int64_t trips = TripsThroughHost();
      EXPECT_EQ(StatusOf([&] { ExpectSame(formula, inputs); }), absl::OkStatus());
      EXPECT_TRUE(TripsThroughHost() == trips || MayRunThroughHost(name));
      ++compared;
    }
  }
  EXPECT_GT(compared, 500);
}

TEST_P(Kernels, CopiesAndBroadcasts) {
  WEFT_EXPECT_KERNEL(Transpose(x[0], 0, 2) * x[1], Normal({17, 33, 9}), Normal({33, 1}));
  WEFT_EXPECT_KERNEL(Cat({x[0], x[1]}, 1), Normal({5, 300}), Normal({5, 7}));
  WEFT_EXPECT_KERNEL(Where(Gt(x[0], 0), x[0], x[1]), Normal({700}), Normal({1}));
  WEFT_EXPECT_KERNEL(x[0] + Arange(0, 600, 1, x[0].dtype(), x[0].device()), Normal({600}));
  for (const DType dtype : kAllDTypes) {
    ExpectSame([dtype](const Tensors& x) { return To(x[0], dtype); }, {Abs(Normal({300})) * 20});
  }
}

TEST_P(Kernels, Reductions) {
  WEFT_EXPECT_KERNEL(Mean(x[0]), Normal({100'003}));
  WEFT_EXPECT_KERNEL(Sum(x[0], {0, 2}), Normal({40, 5, 70}));
  WEFT_EXPECT_KERNEL(Var(x[0], {1}), Normal({9, 2000}));
  WEFT_EXPECT_KERNEL(Amax(x[0], {0}), Normal({3000, 4}));
  WEFT_EXPECT_KERNEL(Argmin(x[0], 1), Normal({4, 3000}));
  WEFT_EXPECT_KERNEL(LogSoftmax(x[0], 1), Normal({8, 500, 2}));
  WEFT_EXPECT_KERNEL(Softmax(x[0], -1), Normal({70, 10}));
}

TEST_P(Kernels, Products) {
  WEFT_EXPECT_KERNEL(Linear(x[0], x[1], x[2]), Normal({3, 11, 40}), Normal({23, 40}), Normal({23}));
  WEFT_EXPECT_KERNEL(Matmul(Transpose(x[0], 1, 2), x[1]), Normal({4, 9, 5}), Normal({1, 9, 7}));
  WEFT_EXPECT_KERNEL(Mm(x[0], x[1]), Normal({3, 0}), Normal({0, 2}));
  WEFT_EXPECT_KERNEL(Mm(x[0], x[1]), Indices({5, 6}, 100), Indices({6, 3}, 100));
  WEFT_EXPECT_KERNEL(Conv2d(x[0], x[1], x[2], {2}, {1}, {1}, 2), Normal({2, 4, 9, 8}),
                     Normal({6, 2, 3, 3}), Normal({6}));
  WEFT_EXPECT_KERNEL(ConvTranspose2d(x[0], x[1], {}, {2}), Normal({2, 3, 4, 5}),
                     Normal({3, 2, 3, 2}));
  WEFT_EXPECT_KERNEL(ScaledDotProductAttention(x[0], x[1], x[2], {.causal = true}),
                     Normal({2, 3, 9, 8}), Normal({2, 3, 9, 8}), Normal({2, 3, 9, 4}));
}

TEST_P(Kernels, WindowsAndNorms) {
  WEFT_EXPECT_KERNEL(MaxPool2d(x[0], {3}, {2}, {1}), Normal({2, 3, 11, 10}));
  WEFT_EXPECT_KERNEL(AvgPool2d(x[0], {3}, {2}, {1}, true, false), Normal({2, 3, 11, 10}));
  WEFT_EXPECT_KERNEL(AdaptiveAvgPool2d(x[0], {3, 4}), Normal({2, 3, 11, 10}));
  WEFT_EXPECT_KERNEL(LayerNorm(x[0], {50}, x[1], x[2]), Normal({7, 50}), Normal({50}),
                     Normal({50}));
  WEFT_EXPECT_KERNEL(BatchNorm(x[0], x[1], x[2], {}, {}, true), Normal({5, 3, 6, 6}), Normal({3}),
                     Normal({3}));
  WEFT_EXPECT_KERNEL(GroupNorm(x[0], 2), Normal({3, 4, 10}));
}

TEST_P(Kernels, IndexingAndLosses) {
  WEFT_EXPECT_KERNEL(Embedding(x[0], x[1]), Normal({20, 16}), Indices({30, 4}, 20));
  WEFT_EXPECT_KERNEL(EmbeddingBag(x[0], x[1], x[2], {.mode = BagMode::kMean}), Normal({20, 16}),
                     Indices({30}, 20), Arange(0, 30, 7));
  WEFT_EXPECT_KERNEL(Gather(x[0], 1, x[1]), Normal({9, 5}), Indices({9, 40}, 5));
  WEFT_EXPECT_KERNEL(ScatterAdd(x[0], 0, x[1], x[2]), Normal({5, 9}), Indices({40, 9}, 5),
                     Normal({40, 9}));
  WEFT_EXPECT_KERNEL(Index(x[0], {x[1], x[2]}), Normal({6, 7, 3}), Indices({50}, 6),
                     Indices({50}, 7));
  WEFT_EXPECT_KERNEL(CrossEntropyLoss(x[0], x[1]), Normal({64, 10}), Indices({64}, 10));
  WEFT_EXPECT_KERNEL(MseLoss(x[0], x[1]), Normal({300}), Normal({300}));
  WEFT_EXPECT_KERNEL((ManualSeed(1), Dropout(x[0], 0.3)), Normal({1000}));
}

TEST_P(Kernels, ABadIndexFailsOneCall) {
  const Tensor table = Normal({4, 2}).On(First());
  EXPECT_FALSE(StatusOf([&] { Embedding(table, Full({1}, 4, DType::kInt64, First())); }).ok());
  EXPECT_EQ(Embedding(table, Full({1}, 3, DType::kInt64, First())).On(kCpu).numel(), 2);
}

TEST_P(Kernels, OptimizerSteps) {
  for (const OptimizerSpec& spec : std::vector<OptimizerSpec>{
           Sgd{.lr = 0.1, .momentum = 0.9, .nesterov = true}, Adagrad{.lr = 0.1},
           Adam{.lr = 0.1, .amsgrad = true}, AdamW{.lr = 0.1}, Adamax{.lr = 0.1}, Adadelta{},
           RmsProp{.momentum = 0.5, .centered = true}, Rprop{}}) {
    SCOPED_TRACE(spec.algorithm);
    const Tensor start = Normal({700});
    const Tensor here = RequireGrad(start.DenseCopy()), there = RequireGrad(start.On(First()));
    Optimizer optimizer(spec, {here, there});
    for (int step = 0; step < 3; ++step) {
      const Tensor gradient = Normal({700});
      optimizer.Step({gradient, gradient.On(First())});
    }
    ExpectClose(there, here);
  }
}

INSTANTIATE_TEST_SUITE_P(, Kernels, ::testing::Values(DType::kFloat32, DType::kFloat64),
                         [](const auto& dtype) { return std::string(DTypeName(dtype.param)); });

TEST(HostOperators, AreInNoSampleModel) {
  int models = 0;
  for (const auto& file : std::filesystem::directory_iterator("tests/oracle/models")) {
    if (file.path().extension() != ".pt2") continue;
    EXPECT_THAT(InspectModel(file.path()).at("forward").through_host, ::testing::IsEmpty()) << file;
    ++models;
  }
  EXPECT_GT(models, 0);
}

TEST(HostOperators, SaySoOnce) {
  const int64_t trips = TripsThroughHost();
  const Tensor x = FloatsOn(First(), {3, 1, 2});
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) ExpectClose(std::get<0>(Topk(x, 2)), FloatsOn(kCpu, {3, 2}));
  const std::string said = ::testing::internal::GetCapturedStderr();
  EXPECT_GT(TripsThroughHost(), trips);
  EXPECT_THAT(said, ::testing::HasSubstr("aten::topk"));
  EXPECT_EQ(said.find("aten::topk"), said.rfind("aten::topk"));
}

}  // namespace
}  // namespace weft::gpu
