#include <chrono>
#include <filesystem>
#include <iostream>
#include <set>

#include "examples/common/bundled.h"
#include "examples/common/text_file.h"
#include "tensorweft.h"
#include "tools/flags/flags.h"
#include "tools/launch/launch.h"

namespace {

using weft::Tensor;

constexpr char kDescription[] =
    R"(Trains a small transformer to predict the next byte of a text, until it does so better than a
bigram model on passages that it has not seen. Three processes hold a stage each, and a fourth
feeds them micro-batches.)";

constexpr int kStages = 3;
constexpr int64_t kBytes = 256;
// Of a passage, as export.py has it.
constexpr int64_t kLength = 32;
constexpr int64_t kBatch = 32;
constexpr int64_t kMicroBatches = 4;
constexpr int kStepsPerTest = 50;
constexpr double kClearLead = 0.95;

std::string ReadManual() {
  std::set<std::filesystem::path> pages;
  for (const auto& page : std::filesystem::directory_iterator(examples::Bundled("docs")))
    pages.insert(page);
  std::string text;
  for (const std::filesystem::path& page : pages) text += examples::ReadTextFile(page);
  return text;
}

// Rows of kLength + 1 bytes. Every tenth, up to 256 of them, is for testing.
struct Passages {
  explicit Passages(const std::string& text) {
    const int64_t rows = std::ssize(text) / (kLength + 1);
    if (rows < 10)
      throw std::runtime_error(
          absl::StrFormat("the text needs at least %d bytes", 10 * (kLength + 1)));
    const Tensor all = To(Tensor::FromBytes(text.data(), rows * (kLength + 1), {rows, kLength + 1},
                                            weft::DType::kUInt8),
                          weft::DType::kInt64);
    std::vector<int64_t> numbers[2];
    for (int64_t row = 0; row < rows; ++row)
      numbers[row % std::max<int64_t>(10, rows / 256) == 9].push_back(row);
    train = IndexSelect(all, 0, Tensor::FromData<int64_t>(numbers[0], {std::ssize(numbers[0])}));
    test = IndexSelect(all, 0, Tensor::FromData<int64_t>(numbers[1], {std::ssize(numbers[1])}));
  }

  Tensor train;
  Tensor test;
};

Tensor Seen(const Tensor& passages) { return Slice(passages, 1, 0, kLength); }
Tensor Next(const Tensor& passages) { return Slice(passages, 1, 1, {}); }

Tensor Loss(const Tensor& logits, const Tensor& next) {
  return CrossEntropyLoss(Flatten(logits, 0, 1), Flatten(next));
}

// That of counting which byte follows which.
double BigramLoss(const Passages& passages) {
  const Tensor counts =
      IndexPut(weft::Full({kBytes, kBytes}, 0.02), {Seen(passages.train), Next(passages.train)},
               weft::Ones({}), /*accumulate=*/true);
  return Loss(Embedding(Log(counts), Seen(passages.test)), Next(passages.test)).Item();
}

// Returns whether it beat the bigram model.
bool Train(const weft::Worker& worker, const Passages& passages, int least_steps, int most_steps) {
  std::vector<weft::Stage> stages;
  std::vector<weft::RRef> parameters;
  for (int i = 0; i < kStages; ++i) {
    const weft::RRef model = LoadRemoteModel(
        worker, 1 + i, examples::Bundled(absl::StrFormat("examples/pipeline/stage%d.pt2", i)));
    stages.emplace_back(model);
    std::ranges::move(worker.Call<std::vector<weft::RRef>>(model, "trainable"),
                      std::back_inserter(parameters));
  }
  const weft::Pipeline pipeline(stages, kMicroBatches);
  const weft::Stage loss(worker.InfoOf(kStages).name, "loss");
  const weft::DistOptimizer optimizer(worker, weft::Adam{.lr = 3e-3}, parameters);

  const double bigram = BigramLoss(passages);
  weft::Generator generator(0);
  std::chrono::duration<double> time{};
  for (int step = 1;; ++step) {
    const auto start = std::chrono::steady_clock::now();
    const Tensor batch =
        IndexSelect(passages.train, 0, RandInt({kBatch}, 0, passages.train.size(0), generator));
    const weft::Pass pass = worker.BeginPass();
    pipeline.Train(pass, {Seen(batch)}, loss, {Next(batch)});
    optimizer.Step(pass);
    time += std::chrono::steady_clock::now() - start;
    if (step % kStepsPerTest != 0 && step < most_steps) continue;

    const double tested =
        Loss(pipeline.Forward(worker, {Seen(passages.test)}), Next(passages.test)).Item();
    std::cout << absl::StrFormat("step %d: test loss %.3f\n", step, tested) << std::flush;
    if ((tested >= kClearLead * bigram || step < least_steps) && step < most_steps) continue;
    std::cout << absl::StrFormat("%.0f samples/s\n%s the bigram model's %.3f\n",
                                 static_cast<double>(step * kBatch) / time.count(),
                                 tested < bigram ? "it beats" : "it has not beaten", bigram);
    return tested < bigram;
  }
}

int Main(const weft::Words& words) {
  std::string path;
  int least_steps = 0;
  int most_steps = 2000;
  weft::Flags flags("pipeline [FLAGS]", kDescription);
  flags.String("--text FILE", "What to learn (default: the manual)", &path);
  flags.Int("--min-steps N", "Go on for this many, even if it is ahead", &least_steps, 0);
  flags.Int("--max-steps N", "Give up after this many", &most_steps, 1);
  if (const std::optional<int> exit_code = flags.Parse(words)) return *exit_code;

  const std::optional<int> rank = weft::LauncherRank();
  if (!rank) return weft::LaunchCopies(1 + kStages, words, {"", "stage0", "stage1", "stage2"});
  std::optional<Passages> passages;
  if (rank == 0)
    passages.emplace(flags.Given("--text") ? examples::ReadTextFile(path) : ReadManual());
  // A micro-batch is too small to share between threads.
  weft::Worker worker({.compute_threads = 1});
  HostModels(worker);
  HostStages(worker);
  worker.Register("loss", Loss);
  worker.Start();
  const bool succeeded = !passages || Train(worker, *passages, least_steps, most_steps);
  worker.Shutdown();
  return succeeded ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) { return weft::RunProgram("pipeline", argc, argv, Main); }
