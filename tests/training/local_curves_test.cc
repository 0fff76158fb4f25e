#include <gtest/gtest.h>

#include <map>

#include "core/autograd/autograd.h"
#include "core/model/safetensors.h"
#include "core/ops/ops.h"
#include "core/optim/optimizer.h"
#include "examples/digits/dataset.h"
#include "tests/training/curves.h"

namespace weft {
namespace {

Tensor Forward(const std::map<std::string, Tensor>& weights, const Tensor& images) {
  const auto layer = [&](const std::string& name, const Tensor& x) {
    return Linear(x, weights.at(name + ".weight"), weights.at(name + ".bias"));
  };
  return layer("fc3", Relu(layer("fc2", Relu(layer("fc1", images)))));
}

using LocalTraining = ::testing::TestWithParam<curves::Run>;

// O3
TEST_P(LocalTraining, FollowsPyTorch) {
  const digits::Dataset dataset = digits::ReadDataset(curves::kDigitsFile);
  const int64_t rows = std::ssize(dataset.labels);
  const Tensor images = Tensor::FromData<float>(dataset.pixels, {rows, digits::kPixelsPerImage});
  const Tensor labels = Tensor::FromData<int64_t>(dataset.labels, {rows});
  const std::map<std::string, Tensor> weights = LoadSafetensors(curves::kInitialWeightsFile);
  std::vector<Tensor> parameters;
  parameters.reserve(weights.size());
  for (const auto& [name, weight] : weights) parameters.push_back(RequireGrad(weight));
  Optimizer optimizer(GetParam().optimizer, parameters);

  std::vector<double> losses;
  for (int64_t epoch = 0; epoch < curves::kEpochs; ++epoch) {
    for (int64_t first = 0; first < curves::kTrainRows; first += curves::kBatchSize) {
      const int64_t end = first + curves::kBatchSize;
      const Tensor loss = CrossEntropy(Forward(weights, Slice(images, 0, first, end)),
                                       Slice(labels, 0, first, end));
      losses.push_back(loss.Item());
      Backward(loss);
      optimizer.Step();
    }
  }
  EXPECT_TRUE(curves::LossesMatch(GetParam(), losses));

  const Tensor guesses = Argmax(Forward(weights, Slice(images, 0, curves::kTrainRows, rows)), 1);
  const Tensor correct = Sum(Eq(guesses, Slice(labels, 0, curves::kTrainRows, rows)));
  EXPECT_TRUE(curves::TestScoreMatches(GetParam(), *correct.data<int64_t>()));
}

INSTANTIATE_TEST_SUITE_P(, LocalTraining, ::testing::ValuesIn(curves::AllRuns()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft
