#include "tests/training/curves.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "examples/digits/dataset.h"
#include "tensorweft.h"
#include "tests/group/group.h"

namespace weft {
namespace {

class CurveTest : public ::testing::TestWithParam<curves::Run> {
 protected:
  Tensor Layer(const std::string& name, const Tensor& x) const {
    return Linear(x, weights.at(name + ".weight"), weights.at(name + ".bias"));
  }
  Tensor Stem(const Tensor& images) const { return Relu(Layer("fc1", images)); }
  Tensor Head(const Tensor& x) const { return Layer("fc3", Relu(Layer("fc2", x))); }

  // `step` trains on a batch of images and labels, and returns the loss.
  void ExpectTheCurve(const std::function<Tensor(const Tensor&, const Tensor&)>& step) const {
    const digits::Dataset dataset = digits::ReadDataset(curves::kDigitsFile);
    const int64_t rows = std::ssize(dataset.labels);
    const Tensor images = Tensor::FromData<float>(dataset.pixels, {rows, digits::kPixelsPerImage});
    const Tensor labels = Tensor::FromData<int64_t>(dataset.labels, {rows});
    std::vector<double> losses;
    for (int64_t epoch = 0; epoch < curves::kEpochs; ++epoch) {
      for (int64_t first = 0; first < curves::kTrainRows; first += curves::kBatchSize) {
        const int64_t end = first + curves::kBatchSize;
        losses.push_back(step(Slice(images, 0, first, end), Slice(labels, 0, first, end)).Item());
      }
    }
    EXPECT_TRUE(curves::LossesMatch(GetParam(), losses));
    const Tensor guesses = Argmax(Head(Stem(Slice(images, 0, curves::kTrainRows, rows))), 1);
    const Tensor correct = Sum(Eq(guesses, Slice(labels, 0, curves::kTrainRows, rows)));
    EXPECT_TRUE(curves::TestScoreMatches(GetParam(), *correct.data<int64_t>()));
  }

  const std::map<std::string, Tensor> weights = LoadSafetensors(curves::kInitialWeightsFile);
};

// O3
TEST_P(CurveTest, InOneProcess) {
  std::vector<Tensor> parameters;
  parameters.reserve(weights.size());
  for (const auto& [name, weight] : weights) parameters.push_back(RequireGrad(weight));
  Optimizer optimizer(GetParam().optimizer, parameters);
  ExpectTheCurve([&](const Tensor& images, const Tensor& labels) {
    Tensor loss = CrossEntropyLoss(Head(Stem(images)), labels);
    Backward(loss);
    optimizer.Step();
    return loss;
  });
}

// O1, O3
TEST_P(CurveTest, SplitAcrossWorkers) {
  Group group({"shm"});
  group.RegisterEverywhere("weight", [this](const Request& request, const std::string& name) {
    return request.Share(RequireGrad(weights.at(name)));
  });
  group[1].Register("head", [this](const Tensor& x) { return Head(x); });
  std::vector<RRef> parameters;
  parameters.reserve(weights.size());
  for (const auto& [name, weight] : weights) {
    parameters.push_back(group[0].Call<RRef>(name.starts_with("fc1") ? "a" : "b", "weight", name));
  }
  const DistOptimizer optimizer(group[0], GetParam().optimizer, parameters);
  ExpectTheCurve([&](const Tensor& images, const Tensor& labels) {
    const Pass pass = group[0].BeginPass();
    Tensor loss = CrossEntropyLoss(pass.Call<Tensor>("b", "head", Stem(images)), labels);
    pass.Backward(loss);
    optimizer.Step(pass);
    return loss;
  });
}

INSTANTIATE_TEST_SUITE_P(, CurveTest, ::testing::ValuesIn(curves::AllRuns()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft
