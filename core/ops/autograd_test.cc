// Autograd over real operators. core/autograd tests the engine alone.

#include <atomic>
#include <set>
#include <thread>

#include "core/autograd/compiled_backward.h"
#include "core/base/parallel.h"
#include "core/ops/testing.h"

namespace weft {
namespace {

using ::testing::ElementsAre;

Tensor Leaf(const std::vector<double>& values) {
  return RequireGrad(Tensor::FromData<double>(values, {std::ssize(values)}));
}

// A result of `x` that passes no gradient on to it.
Tensor Blocked(const Tensor& x) {
  return WithGradient("blocked", {x}, {x}, {},
                      [](const Tensors&, const Tensors&) { return Tensors(1); })[0];
}

// Runs each test with the eager engine, and with a plan that is first compiled and then replayed.
class HookTest : public ::testing::TestWithParam<bool> {
 protected:
  void Run(const Tensor& root) { GetParam() ? compiled_.Run(root) : Backward(root); }

 private:
  CompiledBackward compiled_;
};

// A12, A20, A22
TEST_P(HookTest, HooksRunOnceAPassInOrder) {
  const Tensor x = Leaf({1});
  std::string log;
  AddPostHook(x, [&](const Tensor&) { log += "post"; });
  AddPostHook(x, [&](const Tensor&) { log += "; "; });
  // Reading the gradient would deadlock if the accumulator's lock were held.
  AddPostAccumulationHook(
      x, [&](const Tensor& leaf) { log += absl::StrFormat("stored=%g ", Gradient(leaf).Item()); });
  AddGradientHook(x, [](const Tensor& gradient) { return gradient + 1; });
  AddGradientHook(x, [](const Tensor& gradient) { return gradient * 10; });
  AddGradientHook(x, [](const Tensor& gradient) { return -gradient; }).Remove();
  for (int pass = 0; pass < 3; ++pass) {
    const Tensor y = x * 2 + x;
    AddGradientHook(y, [&](const Tensor& gradient) {
      log += absl::StrFormat("y=%g ", gradient.Item());
      return Tensor();
    });
    Run(y + y);
  }
  EXPECT_EQ(log, "y=2 stored=70 post; y=2 stored=140 post; y=2 stored=210 post; ");
}

// A14, X4
TEST_P(HookTest, NothingIsStoredOrAnnouncedWithoutAGradientOrANeedForOne) {
  const Tensor x = Leaf({1});
  Run(x * 3);
  int stored = 0;
  int ran = 0;
  AddPostAccumulationHook(x, [&](const Tensor&) { ++stored; });
  AddPostHook(x, [&](const Tensor&) { ++ran; });
  Run(Blocked(x));
  const Tensor y = x * 3;
  Freeze(x);
  Run(y);
  EXPECT_EQ(Gradient(x).Item(), 3);
  EXPECT_EQ(stored, 0);
  EXPECT_EQ(ran, 2);
}

// X5
TEST_P(HookTest, WhatAHookKeepsIsNeverAltered) {
  const Tensor x = Leaf({1});
  Tensors kept;
  AddGradientHook(x, [&](const Tensor& gradient) { return kept.emplace_back(gradient); });
  for (int pass = 0; pass < 3; ++pass) Run(x * 3);
  EXPECT_EQ(Gradient(x).Item(), 9);
  for (const Tensor& gradient : kept) EXPECT_EQ(gradient.Item(), 3);
}

// X5
TEST_P(HookTest, WhatARuleReturnsIsCopiedWhetherOrNotAHandleToItIsLeft) {
  for (const bool keeps : {true, false}) {
    const Tensor x = Leaf({1});
    Tensor kept;
    const char* made_at = nullptr;
    const auto rule = [&](const Tensors& dy, const Tensors&) {
      Tensors gradients = {dy[0] * 2};
      made_at = gradients[0].raw_data();
      if (keeps) kept = gradients[0];
      return gradients;
    };
    Run(WithGradient("doubled", {x}, {x}, {}, rule)[0]);
    EXPECT_FALSE(Gradient(x).raw_data() == made_at);
  }
}

TEST_P(HookTest, AReplacementMustFit) {
  const Tensor x = Leaf({1});
  AddGradientHook(x, [](const Tensor&) { return Ones({2}); });
  WEFT_EXPECT_ERROR(Run(x * 3), kInvalidArgument, "float64[1] with float32[2]");
  WEFT_EXPECT_ERROR(AddPostHook(x * 3, [](const Tensor&) {}), kInvalidArgument, "not a leaf");
}

INSTANTIATE_TEST_SUITE_P(, HookTest, ::testing::Bool());

// A17
TEST(AutogradTest, ARecordedSumIsNewAndDifferentiable) {
  const Tensor x = Leaf({2});
  Backward(x * x);
  const Tensor first = Gradient(x);
  Backward({x * x * x}, {.create_graph = true});
  EXPECT_EQ(first.Item(), 4);
  EXPECT_EQ(Gradient(x).Item(), 16);
  EXPECT_EQ(Gradients({Gradient(x)}, {x})[0].Item(), 12);
  ClearGradient(x);
}

// A21
TEST(AutogradTest, AccumulationAloneReturnsItsResultAndRunsNoHook) {
  const Tensor x = Leaf({1, 1});
  AddGradientHook(x, [](const Tensor& gradient) { return -gradient; });
  const Tensor incoming = Ones({2}, DType::kFloat64);
  const Tensor first = AccumulateGradient(x, {}, incoming);
  EXPECT_EQ(AccumulateGradient(x, first, incoming).identity(), first.identity());
  EXPECT_THAT(Doubles(first), ElementsAre(2, 2));
  EXPECT_THAT(Doubles(incoming), ElementsAre(1, 1));
  EXPECT_FALSE(Gradient(x).defined());
  WEFT_EXPECT_ERROR(AccumulateGradient(x, first, Ones({3})), kInvalidArgument, "float32[3]");
}

TEST(AutogradTest, GradientsOfAnyTensorAreReturnedAndNotStored) {
  const Tensor x = Leaf({2});
  const Tensor unused = Leaf({1});
  const Tensor y = x * 3;
  const Tensors gradients = Gradients({y * y}, {y, x, unused});
  EXPECT_EQ(gradients[0].Item(), 12);
  EXPECT_EQ(gradients[1].Item(), 36);
  EXPECT_FALSE(gradients[2].defined());
  EXPECT_FALSE(Gradient(x).defined());
}

TEST(AutogradTest, GradientsRunOnlyWhatLeadsToTheirInputs) {
  const Tensor x = Leaf({2});
  const Tensor hidden = x * x;
  const Tensor aside = x * x * x;
  int hooked = 0;
  AddGradientHook(aside, [&](const Tensor&) { return ++hooked, Tensor(); });
  const Tensors upper = Gradients({hidden * hidden + aside}, {hidden});
  EXPECT_EQ(upper[0].Item(), 8);
  EXPECT_EQ(hooked, 0);
  // The rest of the graph still has what it saved.
  Backward({hidden, aside}, {.root_gradients = {upper[0], OnesLike(aside)}});
  EXPECT_EQ(Gradient(x).Item(), 32 + 12);
}

TEST(AutogradTest, AViewThatWasWrittenHasAGradientAndAStaleOneIsRefused) {
  const Tensor base = Leaf({1, 2}) * 1;
  const Tensor written = Select(base, 0, 1), stale = Select(base, 0, 1);
  MulInPlace(written, 3);
  EXPECT_EQ(Gradients({written * written}, {written})[0].Item(), 12);
  WEFT_EXPECT_ERROR(Gradients({stale * stale}, {stale}), kFailedPrecondition, "changed in place");
}

TEST(AutogradTest, ResultsOfInferenceModeAreOrdinaryAndVersioned) {
  const Tensor x = Leaf({2});
  const Tensor served = [&] {
    const InferenceMode inference;
    return x * 3;
  }();
  EXPECT_FALSE(served.requires_grad());
  const Tensor loss = x * served;
  Backward(loss, /*retain_graph=*/true);
  EXPECT_EQ(Gradient(x).Item(), 6);
  const InferenceMode inference;
  AddInPlace(served, 1);
  WEFT_EXPECT_ERROR(Backward(loss), kFailedPrecondition, "modified in place");
}

TEST(AutogradTest, OnlyInferenceModeCannotBeUndone) {
  const Tensor x = Leaf({2});
  const NoGrad no_grad;
  const auto records = [&] {
    const EnableGrad enable;
    return (x * 2).requires_grad();
  };
  EXPECT_TRUE(records());
  const InferenceMode inference;
  EXPECT_FALSE(records());
}

Tensor OwnExp(const Tensor& x) {
  const Tensor y = Exp(Detach(x));
  return WithGradient("own_exp", {x}, {y}, {y}, [](const Tensors& dy, const Tensors& saved) {
    return Tensors{dy[0] * saved[0]};
  })[0];
}

TEST(AutogradTest, AUsersOperatorHasTheProperties) {
  ExpectOperatorProperties({EXAMPLE(OwnExp(x[0]), {5})});
  const Tensor x = Leaf({1});
  const auto wrong = [](const Tensors&, const Tensors&) { return Tensors{Ones({4})}; };
  WEFT_EXPECT_ERROR(Backward(WithGradient("mine", {x}, {x}, {}, wrong)[0]), kInvalidArgument,
                    "mine", "float32[4]");
}

TEST(AutogradTest, AMillionOperatorsThatSaveTheirInputsRunAndAreFreed) {
  const Tensor x = Leaf({1});
  const Tensor one = Leaf({1});
  for (const bool compiled : {false, true}) {
    Tensor y = x;
    for (int i = 0; i < 1'000'000; ++i) y = y * one;
    compiled ? CompiledBackward().Run({y}, {.retain_graph = true})
             : Backward(y, /*retain_graph=*/true);
  }
  EXPECT_EQ(Gradient(one).Item(), 2e6);
  EXPECT_TRUE(x.is_sole_owner());
}

// A22
TEST(CompiledBackwardTest, APlanServesOnlyTheSameStructureModeAndLeaves) {
  const Tensor x = Leaf({2});
  const Tensor w = Leaf({3});
  CompiledBackward backward;
  const auto replays = [&](const Tensor& root, const BackwardOptions& options = {}) {
    const int64_t before = backward.counts().replayed;
    backward.Run({root}, options);
    return backward.counts().replayed > before;
  };
  EXPECT_FALSE(replays(x * w));
  EXPECT_FALSE(replays(x * w)) << "the leaves now have gradients";
  EXPECT_TRUE(replays(w * x));
  EXPECT_FALSE(replays(x * x)) << "the two leaves are one";
  EXPECT_FALSE(replays(x + w));
  EXPECT_EQ(Gradient(x).Item(), 3 * 3 + 4 + 1);
  EXPECT_FALSE(replays(x * w, {.create_graph = true}));
  const Tensor y = x * w;
  Freeze(w);
  EXPECT_FALSE(replays(y));
  ClearGradient(x);
  ClearGradient(w);
}

TEST(ParallelTest, CallersShareOneBudgetAndSeeWhatAPartThrows) {
  ThreadBudget budget(3);
  const ThreadBudget::Scope scope(budget);
  // No part ends until three threads are at work, and no fourth ever is.
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::atomic<size_t> arrived = 0;
  std::atomic<int64_t> covered = 0;
  ParallelFor(1000, 1, [&](int64_t first, int64_t end) {
    {
      const std::lock_guard lock(mutex);
      threads.insert(std::this_thread::get_id());
      arrived = threads.size();
    }
    while (arrived < 3) std::this_thread::yield();
    covered += end - first;
    std::thread([&] {
      const ThreadBudget::Scope same(budget);
      ParallelFor(100, 1, [](int64_t from, int64_t to) { EXPECT_EQ(to - from, 100); });
    }).join();
  });
  EXPECT_EQ(threads.size(), 3);
  EXPECT_EQ(covered, 1000);
  WEFT_EXPECT_ERROR(
      ParallelFor(100, 1, [](int64_t first, int64_t) { Throw(InvalidArgument("part %d", first)); }),
      kInvalidArgument, "part");
}

}  // namespace
}  // namespace weft
