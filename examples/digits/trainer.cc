#include "examples/digits/trainer.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_format.h"
#include "examples/digits/dataset.h"
#include "examples/digits/model.h"
#include "examples/digits/step_times.h"

namespace digits {
namespace {

using weft::Tensor;

constexpr int64_t kBatchSize = 64;
constexpr int64_t kTrainingPercent = 82;

struct Examples {
  int64_t count() const { return labels.size(0); }
  Examples Rows(int64_t first, int64_t end) const {
    return {Slice(images, 0, first, end), Slice(labels, 0, first, end)};
  }

  Tensor images;
  Tensor labels;
};

// The examples to train on, in whole batches if there are enough, and those to test on.
std::pair<Examples, Examples> ReadExamples(const std::string& path, weft::Device device) {
  const Dataset dataset = ReadDataset(path);
  const int64_t rows = std::ssize(dataset.labels);
  if (rows < 2) throw std::runtime_error(path + " needs an image to train on and one to test on");
  const Examples all{Tensor::FromData<float>(dataset.pixels, {rows, kPixelsPerImage}).On(device),
                     Tensor::FromData<int64_t>(dataset.labels, {rows}).On(device)};
  int64_t split = rows * kTrainingPercent / 100;
  if (split > kBatchSize) split -= split % kBatchSize;
  return {all.Rows(0, split), all.Rows(split, rows)};
}

class LossLog {
 public:
  explicit LossLog(const Training& training) : path_(training.losses_file) {
    if (path_.empty()) return;
    for (const std::string& input : {training.data_file, training.weights_file}) {
      std::error_code no_such_file;
      if (std::filesystem::equivalent(path_, input, no_such_file)) {
        throw std::runtime_error("--losses would overwrite the input " + input);
      }
    }
    file_.open(path_);
    Flush();
  }

  void Add(double loss) {
    if (!path_.empty()) file_ << absl::StrFormat("%.9g\n", loss);
  }
  void Flush() {
    if (!file_.flush() && !path_.empty()) {
      weft::Throw(weft::SystemFailure(errno, "cannot write " + path_));
    }
  }

 private:
  const std::string path_;
  std::ofstream file_;
};

// The model, as the trainer holds it.
class SplitModel {
 public:
  SplitModel(const weft::Worker& worker, const weft::WorkerInfo& server, Weights weights,
             const weft::OptimizerSpec& optimizer)
      : worker_(worker),
        fc1_(Layer::Take(weights, "fc1")),
        head_(worker.Remote(server, "make_head", weights)),
        optimizer_(worker, optimizer, Parameters()) {}

  // Returns the loss before the update.
  double Step(const Examples& batch) const {
    const weft::Pass pass = worker_.BeginPass();
    const Tensor loss = CrossEntropyLoss(Forward(pass, batch.images), batch.labels);
    pass.Backward(loss);
    optimizer_.Step(pass);
    return loss.Item();
  }

  int64_t CountCorrect(const Examples& examples) const {
    const weft::NoGrad no_grad;
    const Tensor guesses = Argmax(Forward(worker_, examples.images), 1);
    return std::llround(Sum(Eq(guesses, examples.labels)).Item());
  }

 private:
  Tensor Forward(const weft::Caller& caller, const Tensor& images) const {
    return caller.Call<Tensor>(head_, "forward", Relu(fc1_(images)));
  }

  std::vector<weft::RRef> Parameters() const {
    auto parameters = worker_.Call<std::vector<weft::RRef>>(head_, "parameters");
    parameters.push_back(worker_.Share(fc1_.weight));
    parameters.push_back(worker_.Share(fc1_.bias));
    return parameters;
  }

  const weft::Worker& worker_;
  const Layer fc1_;
  const weft::RRef head_;
  const weft::DistOptimizer optimizer_;
};

}  // namespace

void Train(const weft::Worker& worker, const weft::WorkerInfo& server, const Training& training) {
  using Clock = std::chrono::steady_clock;
  const auto [train, test] = ReadExamples(training.data_file, training.device);
  Weights weights = ReadWeights(training.weights_file);
  for (auto& [name, weight] : weights) weight = weight.On(training.device);
  const SplitModel model(worker, server, std::move(weights), training.optimizer);
  LossLog log(training);
  std::cout << absl::StrFormat("training on %d images with %s: fc1 on %s, fc2 and fc3 on %s\n",
                               train.count(), training.optimizer.algorithm, worker.info().name,
                               server.name);

  StepTimes times;
  for (int epoch = 1; epoch <= training.epochs; ++epoch) {
    double total = 0;
    for (int64_t first = 0; first < train.count(); first += kBatchSize) {
      const Examples batch = train.Rows(first, first + kBatchSize);
      const Clock::time_point start = Clock::now();
      const double loss = model.Step(batch);
      times.Add(std::chrono::round<std::chrono::microseconds>(Clock::now() - start));
      log.Add(loss);
      if (!std::isfinite(loss)) {
        throw std::runtime_error(
            absl::StrFormat("the loss is %g at step %d; try a lower --lr", loss, times.count()));
      }
      total += loss * static_cast<double>(batch.count());
    }
    log.Flush();
    std::cout << absl::StrFormat("epoch %d/%d: loss %.4f\n", epoch, training.epochs,
                                 total / static_cast<double>(train.count()))
              << std::flush;
  }

  const int64_t correct = model.CountCorrect(test);
  std::cout << absl::StrFormat(
                   "test accuracy: %.1f%% (%d of %d)\n",
                   100.0 * static_cast<double>(correct) / static_cast<double>(test.count()),
                   correct, test.count())
            << absl::StrFormat("transport: %s\nstep time: %d us (median of %d)\n",
                               worker.TransportTo(server), times.Median().count(), times.count())
            << std::flush;
}

}  // namespace digits
