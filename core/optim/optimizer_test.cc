#include "core/optim/optimizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>

#include "core/autograd/autograd.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/ops/ops.h"
#include "core/optim/clipping.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<double> Values(const Tensor& x) { return To(x, DType::kFloat64).ToVector<double>(); }

std::string Refusal(const OptimizerSpec& spec, const std::vector<Tensor>& parameters = {}) {
  return std::string(StatusOf([&] { const Optimizer optimizer(spec, parameters); }).message());
}

struct Trajectory {
  OptimizerSpec spec;
  // Where torch.optim takes a parameter of 1 with the gradients 2, -0.5 and 0.25.
  double end;
};

std::vector<Trajectory> Trajectories() {
  return {
      {Sgd{.lr = 0.1}, 0.825},
      {Sgd{.lr = 0.1, .momentum = 0.9, .dampening = 0.3, .weight_decay = 0.2}, 0.42356688},
      {Sgd{.lr = 0.1, .momentum = 0.9, .nesterov = true}, 0.4002},
      {Adagrad{}, 0.99122149771995},
      {Adagrad{.lr = 0.1,
               .lr_decay = 0.5,
               .weight_decay = 0.2,
               .initial_accumulator_value = 3,
               .eps = 0.01},
       0.92153404520014},
      {Adam{}, 0.99809329821764},
      {Adam{.lr = 0.1,
            .beta1 = 0.8,
            .beta2 = 0.5,
            .eps = 0.01,
            .weight_decay = 0.2,
            .amsgrad = true},
       0.81761973932331},
      {AdamW{}, 0.99806332321222},
      {AdamW{.lr = 0.1, .beta1 = 0.8, .beta2 = 0.5, .weight_decay = 0.2, .amsgrad = true},
       0.77784553445166},
      {Adamax{.lr = 0.1, .beta1 = 0.8, .beta2 = 0.9, .eps = 0.01, .weight_decay = 0.2},
       0.82418995380139},
      {Adadelta{.lr = 0.5, .rho = 0.8, .eps = 0.01, .weight_decay = 0.2}, 0.87856364495664},
      {RmsProp{}, 0.91221367206998},
      {RmsProp{.momentum = 0.5}, 0.84939792969687},
      {RmsProp{.lr = 0.1,
               .alpha = 0.9,
               .eps = 0.01,
               .weight_decay = 0.2,
               .momentum = 0.5,
               .centered = true},
       0.45087978622741},
      {Rprop{.lr = 0.1, .eta_minus = 0.4, .eta_plus = 1.5, .min_step = 0.05, .max_step = 1}, 0.85},
  };
}

// O3
TEST(Optimizer, MatchesPyTorch) {
  for (const auto& [spec, end] : Trajectories()) {
    for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
      const Tensor parameter = Ones({37}, dtype);
      Optimizer optimizer(spec, {parameter});
      for (const double gradient : {2.0, -0.5, 0.25}) optimizer.Step({Full({37}, gradient, dtype)});
      EXPECT_THAT(Values(parameter), Each(DoubleNear(end, dtype == DType::kFloat32 ? 1e-6 : 1e-12)))
          << spec.algorithm;
    }
  }
}

// O4
TEST(Optimizer, ParameterWithoutGradientKeepsItsValueAndState) {
  for (const auto& [spec, end] : Trajectories()) {
    const Tensor parameter = Ones({1});
    Optimizer optimizer(spec, {Ones({2}), parameter});
    for (const double gradient : {2.0, -0.5, 0.25}) {
      optimizer.Step({Ones({2}), Tensor()});
      optimizer.Step({Tensor(), Full({1}, gradient)});
    }
    EXPECT_NEAR(parameter.Item(), end, 1e-6) << spec.algorithm;
    EXPECT_EQ(parameter.storage()->version(), 3);
  }
}

Tensor SparseRows(const std::vector<int64_t>& rows, const std::vector<double>& values) {
  return SparseCooTensor(Tensor::FromData<int64_t>(rows, {1, std::ssize(rows)}),
                         Tensor::FromData<double>(values, {std::ssize(values), 1}), {3, 1});
}

// O3
TEST(Optimizer, SparseGradientsMoveOnlyTheirRowsAsInPyTorch) {
  const std::vector<std::pair<OptimizerSpec, std::vector<double>>> ends = {
      {Sgd{.lr = 0.1}, {0.6, 1, 0.9}},
      {Adagrad{.lr = 0.1, .lr_decay = 0.5}, {0.9000000000025, 1, 0.92981423970366}},
      {Adam{.lr = 0.1, .eps = 0.1}, {0.94415184401123, 1, 0.95022795584258}}};
  for (const auto& [spec, end] : ends) {
    const Tensor table = Ones({3, 1}, DType::kFloat64);
    Optimizer optimizer(spec, {table});
    optimizer.Step({SparseRows({0, 2, 0}, {1, 2, 3})});
    optimizer.Step({SparseRows({2}, {-1})});
    EXPECT_THAT(Values(table), ::testing::Pointwise(DoubleNear(1e-12), end)) << spec.algorithm;
  }
}

TEST(Optimizer, LargeAndNarrowParametersFollowAChangedRate) {
  ThreadBudget three(3);
  const ThreadBudget::Scope scope(three);
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
    const Tensor parameter = Ones({300'001}, dtype);
    Optimizer optimizer(Sgd{.lr = 1, .momentum = 0.5}, {parameter});
    optimizer.Step({Ones({300'001}, dtype)});
    optimizer.SetLearningRate(2);
    WEFT_EXPECT_ERROR(optimizer.SetLearningRate(-1), kInvalidArgument, "lr must be");
    optimizer.Step({Ones({300'001}, dtype)});
    EXPECT_THAT(Values(parameter), Each(-3));
  }
}

TEST(Clipping, ScalesDenseAndSparseGradientsByTheirJointNorm) {
  const Tensor dense = RequireGrad(Zeros({1}));
  const Tensor table = RequireGrad(Zeros({3, 1}, DType::kFloat64));
  SetGradient(dense, Full({1}, 6));
  SetGradient(table, SparseRows({1, 1}, {3, 5}));
  EXPECT_EQ(ClipGradNorm({dense, table, Ones({1})}, 11), 10);
  EXPECT_EQ(ClipGradNorm({dense, table}, 5), 10);
  EXPECT_NEAR(Gradient(dense).Item(), 3, 1e-5);
  EXPECT_THAT(Values(ToDense(Gradient(table))), ElementsAre(0, DoubleNear(4, 1e-5), 0));
}

TEST(Optimizer, OptionsLeftOutTakeTheirDefaults) {
  const Tensor parameter = Ones({1}, DType::kFloat64);
  Optimizer({"adamw", {{"lr", 0.5}}}, {parameter}).Step({Zeros({1}, DType::kFloat64)});
  EXPECT_DOUBLE_EQ(parameter.Item(), 1 - 0.5 * 0.01);
}

TEST(Optimizer, UpdatesStridedParametersInPlace) {
  const Tensor whole = Zeros({2, 3});
  Optimizer optimizer(Sgd{.lr = 1}, {Slice(whole, 1, 0, 3, 2)});
  optimizer.Step({T(Tensor::FromData<float>({1, 2, 3, 4}, {2, 2}))});
  EXPECT_THAT(Values(whole), ElementsAre(-1, 0, -3, -2, 0, -4));
}

TEST(Optimizer, StepUsesAndClearsAccumulatedGradients) {
  const Tensor parameter = RequireGrad(Full({1}, 3));
  Optimizer optimizer(Sgd{.lr = 0.25}, {parameter});
  Backward(Sum(parameter * parameter));
  optimizer.Step();
  EXPECT_EQ(parameter.Item(), 1.5);
  EXPECT_FALSE(Gradient(parameter).defined());
}

TEST(Optimizer, OneBadGradientStopsTheWholeStep) {
  Optimizer optimizer(Sgd{.lr = 1}, {Ones({1}), Ones({2})});
  const auto step = [&](const std::vector<Tensor>& gradients) {
    return std::string(StatusOf([&] { optimizer.Step(gradients); }).message());
  };
  EXPECT_THAT(step({Ones({1})}), HasSubstr("got 1 gradients for 2 parameters"));
  EXPECT_THAT(step({Ones({1}), Ones({3})}),
              HasSubstr("parameter 1 is float32[2], but its gradient is float32[3]"));
  EXPECT_THAT(step({Ones({1}), Ones({2}, DType::kFloat64)}), HasSubstr("gradient is float64[2]"));
  EXPECT_EQ(optimizer.parameters()[0].Item(), 1);
}

TEST(Optimizer, RefusesBadOptions) {
  EXPECT_THAT(Refusal({"lion"}), HasSubstr("\"lion\"; the algorithms are sgd, adagrad, adam"));
  EXPECT_THAT(Refusal({"adam", {{"momentum", 0.9}}}), HasSubstr("unknown option \"momentum\""));
  EXPECT_THAT(Refusal(Sgd{.lr = -1}), HasSubstr("sgd: lr must be in [0, inf), not -1"));
  EXPECT_THAT(Refusal(Adagrad{.eps = std::numeric_limits<double>::quiet_NaN()}),
              HasSubstr("not nan"));
  EXPECT_THAT(Refusal(AdamW{.beta2 = 1}), HasSubstr("beta2 must be in [0, 1), not 1"));
  EXPECT_THAT(Refusal({"adam", {{"amsgrad", 0.5}}}), HasSubstr("must be 0 or 1"));
  EXPECT_THAT(Refusal(Sgd{.nesterov = true}), HasSubstr("nesterov needs momentum"));
}

TEST(Optimizer, RefusesBadParameters) {
  const Tensor leaf = RequireGrad(Ones({1}));
  EXPECT_THAT(Refusal(Sgd{}, {leaf, leaf}), HasSubstr("parameters 0 and 1 are the same tensor"));
  EXPECT_THAT(Refusal(Sgd{}, {leaf * 2}), HasSubstr("not a leaf: it is the result of aten::mul"));
  EXPECT_THAT(Refusal(Sgd{}, {leaf, Tensor()}), HasSubstr("parameter 1 is undefined"));
  EXPECT_THAT(Refusal(Sgd{}, {Ones({1}, DType::kInt64)}),
              HasSubstr("is int64[1], not dense floats"));
  EXPECT_THAT(Refusal(Sgd{}, {Expand(Ones({1}), {2})}), HasSubstr("repeats its elements"));
}

}  // namespace
}  // namespace weft
