// A server holds a small convolutional network, and trainers run it, backpropagate through it and
// step it from afar. None waits for another, and none takes a lock. docs/pytorch.md walks through
// it.

#include <cstdio>

#include "examples/common/bundled.h"
#include "examples/digits/dataset.h"
#include "tensorweft.h"
#include "tools/flags/flags.h"
#include "tools/launch/launch.h"

namespace {

using weft::Tensor;

constexpr int64_t kTrainRows = 1472;
constexpr int64_t kBatchSize = 32;
constexpr int kServer = 0;

struct Images {
  Images Rows(int64_t first, int64_t end) const {
    return {weft::Slice(pixels, 0, first, end), weft::Slice(labels, 0, first, end)};
  }

  Tensor pixels;
  Tensor labels;
};

Images ReadImages() {
  const digits::Dataset dataset =
      digits::ReadDataset(examples::Bundled("examples/digits/data/digits.csv"));
  const int64_t rows = std::ssize(dataset.labels);
  return {Tensor::FromData<float>(dataset.pixels, {rows, 1, 8, 8}),
          Tensor::FromData<int64_t>(dataset.labels, {rows})};
}

void ServeNetwork(weft::Worker& worker) {
  // A weight and a bias for each of two convolutions and a linear layer.
  std::vector<Tensor> w;
  weft::Generator generator(0);
  for (const weft::Shape& shape : {weft::Shape{8, 1, 3, 3}, {16, 8, 3, 3}, {10, 256}}) {
    w.push_back(
        weft::RequireGrad(weft::KaimingUniformInPlace(Tensor::Empty(shape), {}, generator)));
    w.push_back(weft::RequireGrad(weft::Zeros({shape[0]})));
  }
  worker.Register("forward", [w](Tensor x) {
    x = weft::Relu(weft::Conv2d(x, w[0], w[1], {1}, {1}));
    x = weft::Relu(weft::Conv2d(x, w[2], w[3], {1}, {1}));
    return weft::Linear(weft::Flatten(weft::MaxPool2d(x, {2}), 1), w[4], w[5]);
  });
  worker.Register("parameters", [w](const weft::Request& request) {
    std::vector<weft::RRef> references;
    references.reserve(w.size());
    for (const Tensor& parameter : w) references.push_back(request.Share(parameter));
    return references;
  });
}

// The trainers are ranks 1 and up, and take turns at the batches.
void Train(const weft::Worker& worker, const Images& images, int epochs) {
  const weft::DistOptimizer optimizer(worker, weft::Sgd{.lr = 0.03},
                                      worker.Call<std::vector<weft::RRef>>(kServer, "parameters"));
  const int rank = worker.info().rank;
  const int64_t trainers = std::ssize(worker.members()) - 1;
  const int64_t batches = kTrainRows / kBatchSize;
  for (int64_t turn = rank - 1; turn < epochs * batches; turn += trainers) {
    const int64_t first = turn % batches * kBatchSize;
    const Images batch = images.Rows(first, first + kBatchSize);
    const weft::Pass pass = worker.BeginPass();
    const Tensor loss =
        weft::CrossEntropyLoss(pass.Call<Tensor>(kServer, "forward", batch.pixels), batch.labels);
    pass.Backward(loss);
    optimizer.Step(pass);
    if (rank == 1 && turn % (5 * batches) < trainers) {
      std::printf("epoch %ld/%d: loss %.4f\n", turn / batches + 1, epochs, loss.Item());
      std::fflush(stdout);
    }
  }
}

void Report(const weft::Worker& worker, const Images& test) {
  const Tensor guesses = weft::Argmax(worker.Call<Tensor>(kServer, "forward", test.pixels), 1);
  std::printf(
      "test accuracy: %.1f%% with %zu trainers\n",
      100 * weft::Sum(weft::Eq(guesses, test.labels)).Item() / static_cast<double>(guesses.numel()),
      worker.members().size() - 1);
}

int Main(const weft::Words& words) {
  int trainers = 8;
  int epochs = 30;
  weft::Flags flags("parameter_server [FLAGS]",
                    "Trains a network on handwritten digits. One process holds it, and the "
                    "others step it without\nwaiting for each other.");
  flags.Int("--trainers N", "Processes that train", &trainers, 1, 256);
  flags.Int("--epochs N", "Passes over the training images, by all trainers together", &epochs, 1);
  if (const std::optional<int> exit_code = flags.Parse(words)) return *exit_code;

  const std::optional<int> rank = weft::LauncherRank();
  if (!rank) return weft::LaunchCopies(1 + trainers, words, {"", ""});
  const Images images = ReadImages();
  weft::Worker worker;
  if (rank == kServer) ServeNetwork(worker);
  worker.Start();
  if (rank != kServer) Train(worker, images, epochs);
  worker.WithTimeout(weft::Duration::zero()).Barrier();
  if (rank == kServer) Report(worker, images.Rows(kTrainRows, images.labels.numel()));
  worker.Shutdown();
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return weft::RunProgram("parameter_server", argc, argv, Main); }
