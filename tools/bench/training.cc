#include <cmath>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "tools/bench/measure.h"

namespace weft::bench {
namespace {

constexpr int64_t kBatchSize = 64;
constexpr int kBatches = 8;
constexpr int kSteps = 2000;
constexpr Sgd kOptimizer{.lr = 0.01};

// A 64-128-64-10 perceptron, the same in every process.
class Model {
 public:
  Model() {
    Generator random(1);
    for (const auto& [in, out] : {std::pair{64, 128}, {128, 64}, {64, 10}}) {
      const double bound = 1 / std::sqrt(in);
      parameters_.push_back(RequireGrad(Uniform({out, in}, -bound, bound, random)));
      parameters_.push_back(RequireGrad(Uniform({out}, -bound, bound, random)));
    }
  }

  Tensor Stem(const Tensor& x) const { return Relu(Layer(0, x)); }
  Tensor Head(const Tensor& x) const { return Layer(2, Relu(Layer(1, x))); }

  const std::vector<Tensor>& parameters() const { return parameters_; }
  // References to the parameters of layers `first` to `last`.
  std::vector<RRef> Share(const Caller& worker, int first, int last) const {
    std::vector<RRef> shared;
    for (int i = 2 * first; i < 2 * (last + 1); ++i) shared.push_back(worker.Share(parameters_[i]));
    return shared;
  }

 private:
  Tensor Layer(int index, const Tensor& x) const {
    return Linear(x, parameters_[2 * index], parameters_[2 * index + 1]);
  }

  std::vector<Tensor> parameters_;
};

struct Batch {
  Tensor x;
  Tensor y;
};

void CheckAgainstOneProcess(const std::vector<Batch>& batches, const std::vector<double>& losses) {
  const Model model;
  Optimizer optimizer(kOptimizer, model.parameters());
  for (size_t step = 0; step < losses.size(); ++step) {
    const Batch& batch = batches[step % kBatches];
    const Tensor loss = CrossEntropyLoss(model.Head(model.Stem(batch.x)), batch.y);
    if (!(std::abs(loss.Item() - losses[step]) < 1e-4)) {
      throw std::runtime_error(absl::StrFormat("the loss of step %d is %g, but %g in one process",
                                               step, losses[step], loss.Item()));
    }
    Backward(loss);
    optimizer.Step();
  }
}

constexpr int kNodesInStretch = 10;

Tensor AddStretch(Tensor x) {
  for (int i = 0; i < kNodesInStretch; ++i) x = x + 1;
  return x;
}

}  // namespace

void ServeTraining(Worker& worker) {
  worker.Register("add_stretch", AddStretch);
  const Model model;
  worker.Register("head", [model](const Tensor& x) { return model.Head(x); });
  worker.Register("head_parameters",
                  [model](const Request& request) { return model.Share(request, 1, 2); });
}

double SplitStepMicros(const Worker& worker) {
  const Model model;
  auto parameters = worker.Call<std::vector<RRef>>(kPeer, "head_parameters");
  std::ranges::move(model.Share(worker, 0, 0), std::back_inserter(parameters));
  const DistOptimizer optimizer(worker, kOptimizer, parameters);
  Generator random(2);
  std::vector<Batch> batches(kBatches);
  for (Batch& batch : batches) {
    batch = {Uniform({kBatchSize, 64}, 0, 1, random), RandInt({kBatchSize}, 0, 10, random)};
  }

  Stopwatch stopwatch;
  std::vector<double> losses(kSteps);
  for (int step = 0; step < kSteps; ++step) {
    const Batch& batch = batches[step % kBatches];
    losses[step] = stopwatch.Time([&] {
      const Pass pass = worker.BeginPass();
      const Tensor loss =
          CrossEntropyLoss(pass.Call<Tensor>(kPeer, "head", model.Stem(batch.x)), batch.y);
      pass.Backward(loss);
      optimizer.Step(pass);
      return loss.Item();
    });
  }
  CheckAgainstOneProcess(batches, losses);
  return stopwatch.MedianSeconds() * 1e6;
}

double BackwardMicrosEach(const Worker& worker, int nodes) {
  const Tensor leaf = RequireGrad(Ones({4}));
  Stopwatch stopwatch;
  for (int round = 0; round < 100000 / nodes; ++round) {
    const Pass pass = worker.BeginPass();
    Tensor x = leaf;
    for (int made = 0; made < nodes; made += 2 * kNodesInStretch) {
      x = pass.Call<Tensor>(kPeer, "add_stretch", AddStretch(x));
    }
    const Tensor loss = Sum(x);
    const Tensor gradient = stopwatch.Time([&] {
      pass.Backward(loss);
      return pass.Gradient(leaf);
    });
    if (Sum(gradient).Item() != 4) throw std::runtime_error("a chain's gradient is wrong");
  }
  return 1e6 * stopwatch.MedianSeconds() / nodes;
}

}  // namespace weft::bench
