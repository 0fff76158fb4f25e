#include "core/autograd/autograd.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <thread>

#include "core/autograd/engine.h"
#include "core/autograd/saved_tensor.h"
#include "core/tensor/half.h"
#include "core/tensor/testing.h"

namespace weft::autograd {
namespace {

using ::testing::ElementsAre;
using GradientSpan = absl::Span<Tensor>;

Tensor Scalar(double value) { return Tensor::FromData<double>({value}, {}); }
Tensor Leaf(double value) { return RequireGrad(Scalar(value)); }

Tensor MadeBy(Ref<Node> node, double value = 0, uint32_t output = 0) {
  Tensor tensor = Scalar(value);
  SetHistory(tensor, std::move(node), output);
  return tensor;
}

class Scripted final : public Node {
 public:
  using Rule = std::function<void(GradientSpan outputs, GradientSpan inputs)>;
  Scripted(Edges inputs, Rule rule, uint32_t output_count = 1)
      : Node(std::move(inputs), output_count), rule_(std::move(rule)) {}
  std::string_view name() const override { return "scripted"; }
  void Apply(GradientSpan outputs, GradientSpan inputs) override { rule_(outputs, inputs); }

 private:
  Rule rule_;
};

class Product final : public Node {
 public:
  Product(const Tensor& a, const Tensor& b) : Node({EdgeOf(a), EdgeOf(b)}), a_(a), b_(b) {}
  std::string_view name() const override { return "product"; }
  void Apply(GradientSpan outputs, GradientSpan inputs) override {
    inputs[0] = Scalar(outputs[0].Item() * b_.Get(*this).Item());
    inputs[1] = Scalar(outputs[0].Item() * a_.Get(*this).Item());
  }
  void ReleaseSaved() override {
    a_.Release();
    b_.Release();
  }

 private:
  SavedTensor a_;
  SavedTensor b_;
};

class Boundary final : public Node {
 public:
  Boundary() : Node({}) {}
  std::string_view name() const override { return "boundary"; }
  bool is_boundary() const override { return true; }
  void Apply(GradientSpan, GradientSpan) override { ADD_FAILURE() << "a boundary was run"; }
};

Tensor Unary(const Tensor& input, Scripted::Rule rule) {
  return MadeBy(MakeRef<Scripted>(Node::Edges{EdgeOf(input)}, std::move(rule)));
}

Tensor Mul(const Tensor& a, const Tensor& b) {
  return MadeBy(MakeRef<Product>(a, b), a.Item() * b.Item());
}

// Hands one tensor to both inputs, as a real addition does.
Tensor Add(const Tensor& a, const Tensor& b) {
  const auto rule = [](GradientSpan out, GradientSpan in) { in[0] = in[1] = out[0]; };
  return MadeBy(MakeRef<Scripted>(Node::Edges{EdgeOf(a), EdgeOf(b)}, rule), a.Item() + b.Item());
}

TEST(BackwardTest, SumsOverEveryPath) {
  const Tensor x = Leaf(3);
  const Tensor y = Leaf(5);
  const Tensor shared = Mul(x, y);
  Backward(Add(Mul(shared, shared), Mul(Add(shared, x), Scalar(2))));
  EXPECT_EQ(Gradient(x).Item(), 2 * 15 * 5 + 2 * (5 + 1));
  EXPECT_EQ(Gradient(y).Item(), 2 * 15 * 3 + 2 * 3);
  ClearGradient(x);
  EXPECT_FALSE(Gradient(x).defined());
}

TEST(BackwardTest, EachOutputHasItsOwnGradient) {
  const Tensor x = Leaf(0);
  const auto rule = [](GradientSpan out, GradientSpan in) {
    EXPECT_FALSE(out[1].defined());
    in[0] = Scalar(out[0].Item() * 10 + out[2].Item());
  };
  const Ref<Node> split = MakeRef<Scripted>(Node::Edges{EdgeOf(x)}, rule, 3);
  Backward(Add(MadeBy(split, 0, 0), Mul(MadeBy(split, 0, 2), Scalar(7))));
  EXPECT_EQ(Gradient(x).Item(), 17);
  WEFT_EXPECT_ERROR(MadeBy(split, 0, 3), kInvalidArgument, "output 3 of scripted");
}

TEST(BackwardTest, NodesRunWithRecordingOff) {
  bool was_recording = true;
  Backward(Unary(Leaf(0), [&](GradientSpan, GradientSpan) { was_recording = IsRecording(); }));
  EXPECT_FALSE(was_recording);
  EXPECT_TRUE(IsRecording());
}

TEST(BackwardTest, NoGradNestsAndStaysOnItsThread) {
  const NoGrad outer;
  { const NoGrad inner; }
  EXPECT_FALSE(IsRecording());
  std::thread([] { EXPECT_TRUE(IsRecording()); }).join();
}

TEST(BackwardTest, RunsAndFreesAVeryDeepGraph) {
  const Tensor x = Leaf(0);
  const auto rule = [](GradientSpan out, GradientSpan in) { in[0] = out[0]; };
  Ref<Node> top = MakeRef<Scripted>(Node::Edges{EdgeOf(x)}, rule);
  // With two edges to each node, neither one alone owns it.
  for (int i = 0; i < 1'000'000; ++i) {
    top = MakeRef<Scripted>(Node::Edges{{.node = top}, {.node = top}}, rule);
  }
  Backward(MadeBy(std::move(top)));
  EXPECT_EQ(Gradient(x).Item(), 1);
  EXPECT_TRUE(x.is_sole_owner());
}

// A7
TEST(BackwardTest, RefusesABadRoot) {
  const Tensor vector = Tensor::Empty({2});
  SetHistory(vector, MakeRef<Boundary>());
  WEFT_EXPECT_ERROR(Backward(vector), kInvalidArgument, "float32[2]", "not a scalar");
  WEFT_EXPECT_ERROR(Backward(Scalar(1)), kInvalidArgument, "needs no gradient");
  WEFT_EXPECT_ERROR(Backward(Tensor()), kInvalidArgument, "undefined");
  WEFT_EXPECT_ERROR(Backward(Leaf(1)), kInvalidArgument, "no history");
}

TEST(BackwardTest, OnlyAFloatingTensorWithNoHistoryBecomesALeaf) {
  WEFT_EXPECT_ERROR(RequireGrad(Tensor::Empty({}, DType::kInt64)), kInvalidArgument, "int64");
  WEFT_EXPECT_ERROR(RequireGrad(Tensor()), kInvalidArgument, "undefined");
  WEFT_EXPECT_ERROR(RequireGrad(Mul(Leaf(1), Leaf(1))), kInvalidArgument, "history", "product");
}

TEST(BackwardTest, RefusesAGraphThatLeavesTheProcess) {
  const Tensor x = Leaf(1);
  WEFT_EXPECT_ERROR(Backward(Mul(x, MadeBy(MakeRef<Boundary>()))), kFailedPrecondition,
                    "through the pass");
  EXPECT_FALSE(Gradient(x).defined());
}

// A8, A17
TEST(BackwardTest, ARetainedGraphRunsAgainAndAddsInPlace) {
  const Tensor x = Leaf(3);
  const Tensor square = Mul(x, x);
  Backward(square, /*retain_graph=*/true);
  const Tensor gradient = Gradient(x);
  Backward(square);
  EXPECT_EQ(gradient.Item(), 12);
  WEFT_EXPECT_ERROR(Backward(square), kFailedPrecondition, "product", "use retain_graph");
}

// A13
TEST(BackwardTest, ALeafChecksItsGradient) {
  const auto backward_with = [](const Tensor& gradient) {
    Backward(Unary(Leaf(0), [&](GradientSpan, GradientSpan in) { in[0] = gradient; }));
  };
  WEFT_EXPECT_ERROR(backward_with(Tensor::Empty({})), kInvalidArgument, "float64[]", "float32[]");
  WEFT_EXPECT_ERROR(backward_with(Tensor::Empty({1}, DType::kFloat64)), kInvalidArgument, "[1]");
}

// A13
TEST(BackwardTest, ALeafThatIsReadyGoesAheadOfOtherNodes) {
  for (const bool leaf_first : {true, false}) {
    const Tensor x = Leaf(0);
    bool stored = false;
    const Tensor other =
        Unary(Leaf(0), [&](GradientSpan, GradientSpan) { stored = Gradient(x).defined(); });
    Backward(leaf_first ? Add(x, other) : Add(other, x));
    EXPECT_TRUE(stored);
  }
}

// A14
TEST(BackwardTest, AnUndefinedGradientSkipsNodesButCompletesTheirCounts) {
  const Tensor x = Leaf(0);
  const Tensor unreached = Leaf(0);
  const Tensor skipped =
      Unary(Add(x, unreached), [](GradientSpan, GradientSpan) { ADD_FAILURE(); });
  Backward(Add(x, Unary(skipped, [](GradientSpan, GradientSpan) {})));
  EXPECT_EQ(Gradient(x).Item(), 1);
  EXPECT_FALSE(Gradient(unreached).defined());
}

// A15
TEST(BackwardTest, ALeafThatGainedAHistoryIsAnError) {
  const Tensor x = Leaf(0);
  const Tensor root = Add(x, x);
  SetHistory(x, MakeRef<Boundary>());
  WEFT_EXPECT_ERROR(Backward(root), kFailedPrecondition, "no longer a leaf");
}

// A16
TEST(BackwardTest, AGradientIsAdoptedOnlyIfNothingElseSeesIt) {
  const Tensor x = Leaf(0);
  const char* made_at = nullptr;
  Backward(
      Unary(x, [&](GradientSpan, GradientSpan in) { made_at = (in[0] = Scalar(2)).raw_data(); }));
  EXPECT_TRUE(Gradient(x).raw_data() == made_at);

  const Tensor a = Leaf(0);
  const Tensor b = Leaf(0);
  Backward(Add(a, b));
  EXPECT_NE(Gradient(a).storage(), Gradient(b).storage());
}

// A16
TEST(BackwardTest, OnlyAContiguousGradientIsAdoptedWhateverTheLeafsLayout) {
  const auto matrix = [](bool by_rows) {
    const Tensor rows = Tensor::FromData<double>({1, 2, 3, 4}, {2, 2});
    const Tensor columns = Tensor::FromData<double>({1, 3, 2, 4}, {2, 2});
    return by_rows ? rows
                   : Tensor::FromStorage(columns.storage(), columns.dtype(), {2, 2}, {1, 2}, 0);
  };
  for (const bool leaf_by_rows : {true, false}) {
    for (const bool gradient_by_rows : {true, false}) {
      const Tensor x = RequireGrad(matrix(leaf_by_rows));
      const char* made_at = nullptr;
      Backward(Unary(x, [&](GradientSpan, GradientSpan in) {
        made_at = (in[0] = matrix(gradient_by_rows)).raw_data();
      }));
      EXPECT_EQ(Gradient(x).raw_data() == made_at, gradient_by_rows);
      EXPECT_TRUE(Gradient(x).is_contiguous());
      EXPECT_THAT(Gradient(x).ToVector<double>(), ElementsAre(1, 2, 3, 4));
    }
  }
}

// X5
TEST(BackwardTest, AGradientIsAdoptedThoughAHookKeepsIt) {
  const Tensor x = Leaf(0);
  Tensor kept;
  AddGradientHook(x, [&](const Tensor& gradient) { return kept = gradient, Tensor(); });
  const char* made_at = nullptr;
  Backward(
      Unary(x, [&](GradientSpan, GradientSpan in) { made_at = (in[0] = Scalar(2)).raw_data(); }));
  EXPECT_TRUE(Gradient(x).raw_data() == made_at);
  EXPECT_EQ(kept.Item(), 2);
}

// A19
TEST(BackwardTest, ThreadsLoseNoUpdate) {
  const Tensor x = Leaf(0);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) Backward(Mul(x, Scalar(1)));
    });
  }
  threads.clear();
  EXPECT_EQ(Gradient(x).Item(), 8000);
}

class EngineTest : public ::testing::Test, public Engine::Sink {
 public:
  bool OnLeaf(const Tensor&, Tensor gradient) override {
    at_leaves_.push_back(gradient.Item());
    return true;
  }
  void OnBoundary(Node&, Tensor gradient) override {
    at_boundaries_.push_back(std::move(gradient));
  }

 protected:
  void Count(const Tensor& tensor) { engine_.Count(EdgeOf(tensor), boundaries_); }
  void Deliver(const Tensor& tensor, Tensor gradient) {
    engine_.Deliver(EdgeOf(tensor), std::move(gradient), *this);
  }

  Engine engine_{/*retain_graph=*/false};
  std::vector<Node*> boundaries_;
  std::vector<double> at_leaves_;
  std::vector<Tensor> at_boundaries_;
};

TEST_F(EngineTest, CountsAndDeliversInInstalments) {
  const Ref<Node> boundary = MakeRef<Boundary>();
  const Tensor inner = Mul(Leaf(2), MadeBy(boundary, 3));
  const Tensor outer = Mul(inner, Scalar(10));
  Count(outer);
  Count(inner);
  EXPECT_THAT(boundaries_, ElementsAre(boundary.get()));

  Deliver(outer, Scalar(1));
  EXPECT_THAT(at_leaves_, ElementsAre());
  EXPECT_FALSE(engine_.finished());
  Deliver(inner, Scalar(1));
  EXPECT_TRUE(engine_.finished());
  EXPECT_THAT(at_leaves_, ElementsAre(33));
  ASSERT_EQ(at_boundaries_.size(), 1);
  EXPECT_EQ(at_boundaries_[0].Item(), 22);
}

TEST_F(EngineTest, ABoundaryHearsOfAnUndefinedGradientAndALeafDoesNot) {
  const Tensor root = Mul(Leaf(2), MadeBy(MakeRef<Boundary>()));
  Count(root);
  Deliver(root, Tensor());
  EXPECT_TRUE(engine_.finished());
  EXPECT_THAT(at_leaves_, ElementsAre());
  ASSERT_EQ(at_boundaries_.size(), 1);
  EXPECT_FALSE(at_boundaries_[0].defined());
}

TEST_F(EngineTest, WhatWasNotCountedIsAnError) {
  const Tensor root = Mul(Leaf(2), Scalar(3));
  const Edge no_such_output = {.node = EdgeOf(root).node, .output = 1};
  WEFT_EXPECT_ERROR(Deliver(root, Scalar(1)), kFailedPrecondition, "unexpected", "product");
  WEFT_EXPECT_ERROR(Deliver(Scalar(0), Scalar(1)), kFailedPrecondition, "unexpected");
  WEFT_EXPECT_ERROR(Count(Scalar(0)), kInvalidArgument, "needs no gradient");
  WEFT_EXPECT_ERROR(engine_.Count(no_such_output, boundaries_), kInvalidArgument, "output 1");
  Count(root);
  WEFT_EXPECT_ERROR(engine_.Deliver(no_such_output, {}, *this), kFailedPrecondition, "output 1");
  Deliver(root, Scalar(1));
  WEFT_EXPECT_ERROR(Deliver(root, Scalar(1)), kFailedPrecondition, "unexpected");
  WEFT_EXPECT_ERROR(Count(root), kFailedPrecondition, "after it had run");
  EXPECT_THAT(at_leaves_, ElementsAre(3));
}

TEST_F(EngineTest, AFailedNodeLeavesThePassUnfinished) {
  const Tensor root =
      Unary(Leaf(0), [](GradientSpan, GradientSpan) { Throw(absl::AbortedError("no")); });
  Count(root);
  WEFT_EXPECT_ERROR(Deliver(root, Scalar(1)), kAborted, "no");
  EXPECT_FALSE(engine_.finished());
  EXPECT_TRUE(IsRecording());
}

TEST_F(EngineTest, ThreadsMayCountAndThenDeliverAtOnce) {
  const Tensor shared = Mul(Leaf(0), Scalar(2));
  std::vector<Tensor> roots(2000);
  for (Tensor& root : roots) root = Add(shared, shared);
  const auto in_parallel = [&](const std::function<void(const Tensor&)>& step) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] { std::for_each(roots.begin(), roots.end(), step); });
    }
  };
  in_parallel([&](const Tensor& root) { Count(root); });
  in_parallel([&](const Tensor& root) { Deliver(root, Scalar(1)); });
  EXPECT_TRUE(engine_.finished());
  EXPECT_THAT(at_leaves_, ElementsAre(4 * 2000 * 2 * 2));
}

template <class T>
void ExpectAccumulates() {
  std::vector<T> values(37);
  for (size_t i = 0; i < values.size(); ++i) values[i] = T(static_cast<float>(i));
  const Tensor ramp = Tensor::FromData<T>(values, {37});
  const Tensor twos = Tensor::FromStorage(ramp.storage(), ramp.dtype(), {37}, {0}, 2);
  Tensor total;
  for (const Tensor& term : {Tensor(), twos, ramp, Tensor(), twos}) Accumulate(total, term);
  for (size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(static_cast<double>(total.data<T>()[i]), i + 4);
    EXPECT_EQ(static_cast<double>(ramp.data<T>()[i]), i);
  }
}

TEST(AccumulateTest, AddsEveryFloatingDTypeAndSparesWhatOthersSee) {
  ExpectAccumulates<Float16>();
  ExpectAccumulates<BFloat16>();
  ExpectAccumulates<float>();
  ExpectAccumulates<double>();
}

TEST(AccumulateTest, WorksInPlaceOnAPrivateTotal) {
  Tensor total = Scalar(1);
  const void* identity = total.identity();
  Accumulate(total, Scalar(2));
  EXPECT_EQ(total.identity(), identity);
  WEFT_EXPECT_ERROR(Accumulate(total, Tensor::Empty({})), kInvalidArgument, "float32[]");
  WEFT_EXPECT_ERROR(Accumulate(total, Tensor::Empty({2}, DType::kFloat64)), kInvalidArgument,
                    "[2]");
  EXPECT_EQ(total.Item(), 3);
}

TEST(SavedTensorTest, KeepsNoHistoryAndNoticesAWrite) {
  const NoGrad as_in_backward;
  const auto owner = MakeRef<Boundary>();
  const Tensor x = Mul(Leaf(1), Leaf(2));
  const SavedTensor saved(x);
  EXPECT_FALSE(saved.Get(*owner).requires_grad());
  x.storage()->BumpVersion();
  WEFT_EXPECT_ERROR(saved.Get(*owner), kFailedPrecondition, "gradient of boundary",
                    "modified in place");
}

TEST(SavedTensorTest, AnAbsentValueOutlivesARelease) {
  const auto owner = MakeRef<Boundary>();
  SavedTensor saved{Tensor()};
  saved.Release();
  EXPECT_FALSE(saved.Get(*owner).defined());
}

TEST(SavedTensorTest, AGetThatRacesWithAReleaseSucceedsOrSaysWhy) {
  const auto owner = MakeRef<Boundary>();
  for (int i = 0; i < 200; ++i) {
    SavedTensor saved(Scalar(4));
    const std::jthread releaser([&] { saved.Release(); });
    const absl::Status status = StatusOf([&] { EXPECT_EQ(saved.Get(*owner).Item(), 4); });
    EXPECT_TRUE(status.ok() || status.code() == Code::kFailedPrecondition) << status;
  }
}

}  // namespace
}  // namespace weft::autograd
