// Trainers and servers that share parameters, with no locks of their own.

#include <atomic>
#include <thread>

#include "tests/group/group.h"

namespace weft {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

// The server is b.
class ParametersTest : public GroupTest {
 protected:
  ParametersTest() {
    b.Register("parameters", [this](const Request& request) {
      return std::vector{request.Share(first), request.Share(second)};
    });
    b.Register("scale", [this](const Tensor& x) { return x * first; });
    b.Register("total", [this] { return Sum(first) + Sum(second); });
    b.Register("gap", [this] { return Sum(Abs(first - view_of_second)).Item(); });
  }

  static DistOptimizer OptimizerOf(const Worker& trainer) {
    return {trainer, Sgd{.lr = 1}, trainer.Call<std::vector<RRef>>("b", "parameters")};
  }
  // Takes 1 from every element of both.
  static void Train(const Worker& trainer, const DistOptimizer& optimizer) {
    const Pass pass = trainer.BeginPass();
    pass.Backward(pass.Call<Tensor>("b", "total"));
    optimizer.Step(pass);
  }

  // Large enough for kernels to share out, and to be sent from its own memory.
  static constexpr int64_t kSize = 200'000;
  const Tensor first = RequireGrad(Full({kSize}, 3.0));
  const Tensor second = RequireGrad(Full({kSize}, 3.0));
  const Tensor view_of_second = Detach(second);
};

// O6
TEST_P(ParametersTest, APassKeepsTheWeightsThatItFirstSaw) {
  const DistOptimizer own = OptimizerOf(a);
  const DistOptimizer other = OptimizerOf(c);
  const Tensor x = RequireGrad(Ones({1}));
  const Pass pass = a.BeginPass();
  const auto before = pass.Call<Tensor>("b", "scale", x);
  Train(c, other);
  Train(c, other);
  EXPECT_THAT(view_of_second.ToVector<float>(), Each(1));
  const auto after = pass.Call<Tensor>("b", "scale", x);
  EXPECT_THAT(after.ToVector<float>(), Each(3));
  pass.Backward(Sum(before + after));
  EXPECT_EQ(pass.Gradient(x).Item(), 6 * kSize);
  own.Step(pass);
  EXPECT_THAT(pass.Call<Tensor>("b", "scale", x).ToVector<float>(), Each(-1));
}

TEST_P(ParametersTest, StepsUseNoMoreMemoryThanWhatIsPinnedNeeds) {
  const DistOptimizer optimizer = OptimizerOf(a);
  const char* const home = first.raw_data();
  Train(a, optimizer);
  EXPECT_EQ(first.raw_data(), home);
  std::set<const char*> places;
  {
    const ParameterScope pinned = b.UseParameters();
    EXPECT_EQ(first.raw_data(), home);
    const Snapshot::Scope latest(nullptr);
    for (int step = 0; step < 6; ++step) {
      Train(a, optimizer);
      places.insert(first.raw_data());
    }
  }
  EXPECT_EQ(places.size(), 2);
  EXPECT_FALSE(places.contains(home));
  Train(a, optimizer);
  EXPECT_EQ(first.raw_data(), home);
  EXPECT_THAT(first.ToVector<float>(), Each(-5));
}

TEST_P(ParametersTest, ASparseStepChangesRowsInPlaceEvenWhileTheTableIsPinned) {
  const Tensor table = RequireGrad(Ones({4, 1}));
  b.Register("table", [table] { return Value(table); });
  b.Register("look_up",
             [table](const Tensor& rows) { return Embedding(table, rows, {.sparse = true}); });
  const DistOptimizer optimizer(a, Sgd{.lr = 1}, {a.Remote("b", "table")});
  const char* const home = table.raw_data();
  const Tensor rows = Tensor::FromData<int64_t>({2}, {1});
  const Pass early = a.BeginPass();
  const Pass late = a.BeginPass();
  const Tensor loss = Sum(early.Call<Tensor>("b", "look_up", rows));
  late.Backward(Sum(late.Call<Tensor>("b", "look_up", rows)));
  optimizer.Step(late);
  EXPECT_EQ(table.raw_data(), home);
  early.Backward(loss);
  optimizer.Step(early);
  EXPECT_THAT(table.ToVector<float>(), ElementsAre(1, 1, -1, 1));
}

TEST_P(ParametersTest, ASparseStepLeavesATableAloneThatAPassHasReadWhole) {
  const Tensor table = RequireGrad(Ones({4, 1}));
  const DistOptimizer optimizer(b, Sgd{.lr = 1}, {b.Share(table)});
  b.Register("sum", [table] { return Sum(table).Item(); });
  const Pass reader = a.BeginPass();
  EXPECT_EQ(reader.Call<double>("b", "sum"), 4);
  const Pass writer = b.BeginPass();
  writer.Backward(Sum(Embedding(table, Tensor::FromData<int64_t>({2}, {1}), {.sparse = true})));
  optimizer.Step(writer);
  EXPECT_EQ(reader.Call<double>("b", "sum"), 4);
  EXPECT_EQ(a.Call<double>("b", "sum"), 3);
}

TEST_P(ParametersTest, AForwardFromBeforeTheFirstOptimizerStillGetsItsOwnWeights) {
  const Tensor x = RequireGrad(Ones({1}));
  const Pass pass = a.BeginPass();
  const Tensor loss = Sum(pass.Call<Tensor>("b", "scale", x));
  const DistOptimizer other = OptimizerOf(c);
  for (int step = 0; step < 3; ++step) Train(c, other);
  pass.Backward(loss);
  EXPECT_EQ(pass.Gradient(x).Item(), 3 * kSize);
}

// O2
TEST_P(ParametersTest, AHandlerMayStepWithTheGradientsOfItsCallersBackwards) {
  std::optional optimizer = OptimizerOf(b);
  b.Register("step", [&optimizer](const Request& request) { optimizer->Step(request); });
  const Pass pass = a.BeginPass();
  for (const double expected : {2, 0}) {
    pass.Backward(pass.Call<Tensor>("b", "total"));
    pass.Call("b", "step");
    pass.Call("b", "step");
    EXPECT_THAT(first.ToVector<float>(), Each(expected));
  }
}

TEST_P(ParametersTest, AWriteOfYourOwnStillFailsABackwardThatNeedsTheOldValue) {
  const DistOptimizer optimizer = OptimizerOf(a);
  const Pass pass = a.BeginPass();
  const Tensor loss = Sum(pass.Call<Tensor>("b", "scale", RequireGrad(Ones({1}))));
  MulInPlace(Detach(first), 2);
  WEFT_EXPECT_ERROR(pass.Backward(loss), kFailedPrecondition, "modified in place");
}

WEFT_RUN_IN_ALL_MEDIA(ParametersTest);

using SharedParametersTest = ParametersTest;

// A6, O6
TEST_P(SharedParametersTest, NobodySeesHalfAStepAndNoUpdateIsLost) {
  constexpr int kSteps = 15;
  const std::vector<DistOptimizer> optimizers = {OptimizerOf(a), OptimizerOf(b), OptimizerOf(c)};
  const auto parameters = a.Call<std::vector<RRef>>("b", "parameters");
  std::atomic<int> training = 3;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int rank = 0; rank < 3; ++rank) {
    threads.emplace_back([&, rank] {
      for (int step = 0; step < kSteps; ++step) Train(group[rank], optimizers[rank]);
      --training;
    });
  }
  threads.emplace_back([&] {
    while (training > 0) EXPECT_EQ(c.Call<double>("b", "gap"), 0);
  });
  while (training > 0) {
    const Pass pass = a.BeginPass();
    const auto copy = pass.ToHere<Tensor>(parameters[0]);
    EXPECT_EQ(Sum(Abs(pass.ToHere<Tensor>(parameters[1]) - copy.data<float>()[0])).Item(), 0);
  }
  threads.clear();
  EXPECT_THAT(first.ToVector<float>(), Each(3 - 3 * kSteps));
}

INSTANTIATE_TEST_SUITE_P(, SharedParametersTest, ::testing::Values(Medium{"shm"}, Medium{"tcp"}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft
