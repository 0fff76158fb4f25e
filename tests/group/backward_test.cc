#include <mutex>
#include <random>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

Tensor Leaf(const std::vector<float>& values) { return RequireGrad(Floats(values)); }

// Each worker has a weight, and serves "scale" (by that) and "gradient" (of that).
std::vector<Tensor> ServeWeights(Group& group) {
  const std::vector<Tensor> weights = {Leaf({2, 3}), Leaf({5, 7}), Leaf({0.5, -1})};
  group.RegisterEverywhere("scale", [weights](const Request& request, const Tensor& x) {
    return x * weights[request.info().rank];
  });
  group.RegisterEverywhere("gradient", [weights](const Request& request) {
    return request.Gradient(weights[request.info().rank]);
  });
  group.RegisterEverywhere("weight", [weights](const Request& request) {
    return request.Share(weights[request.info().rank]);
  });
  return weights;
}

std::vector<float> GradientOn(const Pass& pass, int rank) {
  const Value gradient = pass.Call(rank, "gradient");
  return gradient.is_none() ? std::vector<float>() : gradient.ToTensor().ToVector<float>();
}

class BackwardTest : public GroupTest {
 protected:
  const std::vector<Tensor> weights = ServeWeights(group);
  const Tensor x = Leaf({1, 10});
};

// A3, A4, A5
TEST_P(BackwardTest, GradientsCrossInBothDirectionsAndStayInThePass) {
  const Pass pass = a.BeginPass();
  pass.Backward(Sum(pass.Call<Tensor>("b", "scale", x * 2)));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(10, 14));
  EXPECT_THAT(GradientOn(pass, 1), ElementsAre(2, 20));
  EXPECT_THAT(GradientOn(pass, 2), ElementsAre());
  EXPECT_FALSE(Gradient(x).defined());
  EXPECT_FALSE(Gradient(weights[1]).defined());
}

// A3
TEST_P(BackwardTest, NothingIsLinkedOutsideAPassOrWithoutNeed) {
  EXPECT_FALSE(a.Call<Tensor>("b", "scale", x).requires_grad());
  WEFT_EXPECT_ERROR(a.Call("b", "gradient"), kFailedPrecondition, "needs a pass");
  const Pass pass = a.BeginPass();
  EXPECT_FALSE(pass.Call<Tensor>("b", "echo", Floats({1})).requires_grad());
  const NoGrad no_grad;
  EXPECT_FALSE(pass.Call<Tensor>("b", "echo", x).requires_grad());
}

// A2, A4
TEST_P(BackwardTest, ThePassFollowsNestedCallsAndRRefs) {
  b.Register("through_c", [](const Request& request, const RRef& input) {
    return request.CallAsync("c", "scale", request.ToHere<Tensor>(input));
  });
  const Pass pass = a.BeginPass();
  const RRef on_b = pass.Remote("b", "through_c", pass.Remote("a", "scale", x));
  pass.Backward(Sum(pass.ToHere<Tensor>(on_b)));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(1, -3));
  EXPECT_THAT(GradientOn(pass, 0), ElementsAre(0.5, -10));
  EXPECT_THAT(GradientOn(pass, 2), ElementsAre(2, 30));
}

// A4
TEST_P(BackwardTest, LargeTensorsAndSeveralRoots) {
  const Tensor large = RequireGrad(Ones({300, 300}, DType::kFloat64));
  const Pass pass = a.BeginPass();
  const auto both = pass.Call<std::vector<Tensor>>("b", "echo", std::vector{large, x});
  pass.Backward({Sum(both[0] * 3), Sum(both[0] * both[0]), Sum(both[1])});
  EXPECT_EQ(pass.Gradient(large).ToVector<double>(), std::vector<double>(90000, 5));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(1, 1));
}

// X1
TEST_P(BackwardTest, UnusedAndUnansweredCallsHoldNothingUp) {
  const Promise<Value> gate = group.NewPromise();
  c.Register("later", [gate](const Tensor&) { return gate.future(); });
  const Pass pass = a.BeginPass();
  pass.CallAsync("c", "later", x);
  pass.Call("c", "scale", x);
  pass.Backward(Sum(pass.Call<Tensor>("b", "scale", x)));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(5, 7));
  gate.Set({});
}

// A1, A6
TEST_P(BackwardTest, OpenPassesKeepSeparateGradients) {
  const Pass first = a.BeginPass();
  const Pass second = c.BeginPass();
  EXPECT_NE(first.id(), second.id());
  const Tensor first_loss = Sum(first.Call<Tensor>("b", "scale", Floats({1, 2})));
  second.Backward(Sum(second.Call<Tensor>("b", "scale", Floats({3, 4}))));
  first.Backward(first_loss);
  EXPECT_THAT(GradientOn(first, 1), ElementsAre(1, 2));
  EXPECT_THAT(GradientOn(second, 1), ElementsAre(3, 4));
}

// A7
TEST_P(BackwardTest, UnsuitableRootsAreRefusedAndLeaveThePassUsable) {
  const Pass pass = a.BeginPass();
  const Pass other = a.BeginPass();
  const auto y = pass.Call<Tensor>("b", "scale", x);
  WEFT_EXPECT_ERROR(pass.Backward(std::vector<Tensor>()), kInvalidArgument, "at least one root");
  WEFT_EXPECT_ERROR(pass.Backward(y), kInvalidArgument, "not a scalar");
  WEFT_EXPECT_ERROR(pass.Backward(Floats({1})), kInvalidArgument, "needs no gradient");
  WEFT_EXPECT_ERROR(other.Backward(Sum(y)), kFailedPrecondition, std::to_string(pass.id()));
  WEFT_EXPECT_ERROR(Backward(Sum(y)), kFailedPrecondition, "through the pass");
  pass.Backward(Sum(y));
  EXPECT_THAT(GradientOn(pass, 1), ElementsAre(1, 10));
}

// A8
TEST_P(BackwardTest, OnlyARetainedGraphRunsAgainAndAFailureForbidsTheStep) {
  const DistOptimizer optimizer(a, Sgd{.lr = 1}, {a.Call<RRef>("b", "weight")});
  const Pass pass = a.BeginPass();
  const Tensor loss = Sum(pass.Call<Tensor>("b", "scale", x));
  pass.Backward(loss, /*retain_graph=*/true);
  pass.Backward(loss);
  EXPECT_THAT(GradientOn(pass, 1), ElementsAre(2, 20));
  WEFT_EXPECT_ERROR(pass.Backward(loss), kFailedPrecondition, "retain_graph", "\"b\"");
  WEFT_EXPECT_ERROR(optimizer.Step(pass), kFailedPrecondition, "incomplete");
  EXPECT_THAT(weights[1].ToVector<float>(), ElementsAre(5, 7));
}

// A9
TEST_P(BackwardTest, LosingAParticipantFailsBackwardAndNamesIt) {
  b.Register("through_c", [](const Request& request, const Tensor& input) {
    return request.CallAsync("c", "scale", input);
  });
  const Pass pass = a.BeginPass();
  const Tensor loss = Sum(pass.Call<Tensor>("b", "through_c", x));
  Kill(2);
  WEFT_EXPECT_ERROR(pass.Backward(loss), kUnavailable, "\"c\"");
}

// A11
TEST_P(BackwardTest, BackwardMayStartFromAnRRef) {
  const Pass pass = a.BeginPass();
  const RRef on_b = pass.Remote(pass.Remote("b", "scale", x), "sum");
  WEFT_EXPECT_ERROR(a.BackwardFrom(on_b), kFailedPrecondition, "needs a pass");
  WEFT_EXPECT_ERROR(pass.BackwardFrom(pass.Remote("b", "echo", 1)), kInvalidArgument,
                    "RRef to int");
  pass.BackwardFrom(on_b);
  pass.BackwardFrom(a.Share(Sum(x)));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(6, 8));
  EXPECT_THAT(GradientOn(pass, 1), ElementsAre(1, 10));
  a.BackwardFrom(a.Share(Sum(x * 2)));
  EXPECT_THAT(Gradient(x).ToVector<float>(), ElementsAre(2, 2));
  WEFT_EXPECT_ERROR(a.BackwardFrom(a.Share("text")), kInvalidArgument, "Tensor");
}

// A8
TEST_P(BackwardTest, ManyBackwardsInOnePassKeepNoMoreThanAFewGradients) {
  const Tensor large = RequireGrad(Ones({100'000}));
  b.Register("total", [large] { return Sum(large * 2); });
  const Pass pass = a.BeginPass();
  const size_t before = MemoryUsed();
  for (int batch = 0; batch < 20; ++batch) pass.Backward(pass.Call<Tensor>("b", "total"));
  EXPECT_LT(MemoryUsed(), before + 5 * large.nbytes());
}

// A2
TEST_P(BackwardTest, APassDoesNotLeakIntoTheNextRequest) {
  b.Register("pass", [](const Request& request) { return request.pass_id(); });
  const Pass pass = a.BeginPass();
  EXPECT_EQ(pass.Call<uint64_t>("b", "pass"), pass.id());
  EXPECT_TRUE(a.Call("b", "pass").is_none());
}

// A10
TEST_P(BackwardTest, ACallThatOutlivesItsPassLeavesNothingBehind) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate](const Request& request) {
    return gate.future().Then(
        [request](const Future<Value>&) { return request.Call("c", "echo", 1); });
  });
  const Future<Value> reply = a.BeginPass().CallAsync("b", "later");
  EXPECT_TRUE(group.Eventually([&] { return b.stats().passes == 1; }));
  gate.Set({});
  EXPECT_EQ(reply.Get(), Value(1));
}

// A7, A10
TEST_P(BackwardTest, AContextThatIsKeptDoesNotKeepItsPass) {
  std::optional<Request> kept;
  b.Register("keep", [&kept](const Request& request) {
    kept = request;
    request.Call("c", "echo", 1);
  });
  a.BeginPass().Call("b", "keep");
  EXPECT_TRUE(group.EventuallyHoldsNothing());
  EXPECT_FALSE(kept->Call<Tensor>("c", "scale", x).requires_grad());
  WEFT_EXPECT_ERROR(kept->Gradient(x), kNotFound, std::to_string(*kept->pass_id()), "has ended");
}

TEST_P(BackwardTest, AnAsynchronousBackwardGoesOnWithoutItsCaller) {
  const DistOptimizer optimizer(a, Sgd{.lr = 1}, {a.Share(x)});
  const Pass pass = a.BeginPass();
  const Future<Done> over = pass.BackwardAsync({Sum(pass.Call<Tensor>("b", "scale", x))});
  if (GetParam().seed > 0) {
    WEFT_EXPECT_ERROR(optimizer.Step(pass), kFailedPrecondition, "still running");
  }
  over.Get();
  optimizer.Step(pass);
  EXPECT_THAT(x.ToVector<float>(), ElementsAre(-4, 3));
}

// O1, O2, O4
TEST_P(BackwardTest, AStepUpdatesEveryOwnerThatThePassReached) {
  const DistOptimizer optimizer(
      a, Sgd{.lr = 0.5, .momentum = 0.5},
      {a.Call<RRef>("b", "weight"), a.Share(x), a.Call<RRef>("c", "weight")});
  for (int step = 0; step < 2; ++step) {
    const Pass pass = a.BeginPass();
    pass.Backward({Sum(pass.Call<Tensor>("b", "scale", Floats({2, 4}))), Sum(x)});
    optimizer.Step(pass);
  }
  EXPECT_THAT(weights[1].ToVector<float>(), ElementsAre(2.5, 2));
  EXPECT_THAT(x.ToVector<float>(), ElementsAre(-0.25, 8.75));
  EXPECT_THAT(weights[2].ToVector<float>(), ElementsAre(0.5, -1));
  WEFT_EXPECT_ERROR(optimizer.Step(b.BeginPass()), kInvalidArgument, "another worker");
}

// O1
TEST_P(BackwardTest, AnOwnerOfSeveralParametersHasOneOptimizer) {
  b.Register("new", [](const Request& request) { return request.Share(Leaf({1})); });
  const std::vector parameters = {a.Call<RRef>("b", "new"), a.Call<RRef>("c", "weight"),
                                  a.Call<RRef>("b", "new")};
  const DistOptimizer optimizer(a, Sgd{}, parameters);
  EXPECT_EQ(b.stats().owned_rrefs, 2 + 1);
  EXPECT_EQ(c.stats().owned_rrefs, 1 + 1);
}

// O2
TEST_P(BackwardTest, AStepInAPassThatHasEndedUpdatesNothing) {
  const DistOptimizer optimizer(a, Sgd{.lr = 1}, {a.Share(x), a.Call<RRef>("b", "weight")});
  std::optional<Pass> pass = a.BeginPass();
  pass->Backward(Sum(pass->Call<Tensor>("b", "scale", x)));
  const Caller ended = a.InPass(pass->id());
  pass.reset();
  WEFT_EXPECT_ERROR(optimizer.Step(ended), kNotFound, std::to_string(*ended.pass_id()));
  EXPECT_THAT(x.ToVector<float>(), ElementsAre(1, 10));
  EXPECT_THAT(a.ToHere<Tensor>(a.Call<RRef>("b", "weight")).ToVector<float>(), ElementsAre(5, 7));
}

// A12, X4
TEST_P(BackwardTest, HooksRunOnEveryWorker) {
  std::atomic<int> stored = 0;
  AddGradientHook(weights[1], [](const Tensor& gradient) { return -gradient; });
  AddPostAccumulationHook(weights[1], [&stored](const Tensor&) { ++stored; });
  const Pass pass = a.BeginPass();
  const auto y = pass.Call<Tensor>("b", "scale", x);
  AddGradientHook(y, [](const Tensor& gradient) { return gradient * 2; });
  pass.Backward(Sum(y + pass.Call<Tensor>("b", "scale", x)));
  EXPECT_THAT(GradientOn(pass, 1), ElementsAre(-3, -30));
  EXPECT_EQ(stored, 1);
}

// A12, X4
TEST_P(BackwardTest, PostHooksRunInOrderEvenIfNoGradientWasStored) {
  std::mutex mutex;
  std::string log;
  const auto note = [&](const char* word) {
    return [&, word](const Tensor&) {
      const std::lock_guard lock(mutex);
      log += word;
    };
  };
  AddPostHook(weights[1], note("first "));
  AddPostHook(weights[1], note("second; "));
  AddPostAccumulationHook(weights[1], note("stored "));
  b.Register("blocked", [weight = weights[1]] {
    const auto none = [](const auto&, const auto&) { return std::vector<Tensor>(1); };
    return WithGradient("blocked", {weight}, {weight}, {}, none)[0];
  });
  const Pass pass = a.BeginPass();
  pass.Backward(Sum(pass.Call<Tensor>("b", "blocked")));
  pass.Backward(Sum(pass.Call<Tensor>("b", "scale", x) + pass.Call<Tensor>("b", "scale", x)));
  const std::lock_guard lock(mutex);
  EXPECT_EQ(log, "first second; stored first second; ");
}

// C5, A18
TEST_P(BackwardTest, SparseTensorsTravelWithTheirGradients) {
  const Pass pass = a.BeginPass();
  const Tensor sparse =
      SparseCooTensor(Tensor::FromData<int64_t>({7, 7}, {1, 2}), x, {1'000'000'000'000});
  EXPECT_TRUE(IsCoalesced(pass.Call<Tensor>("b", "echo", Coalesce(sparse))));
  const auto back = pass.Call<Tensor>("b", "echo", SparseCooTensor(SparseIndices(sparse), x, {9}));
  EXPECT_FALSE(IsCoalesced(back));
  pass.Backward(Sum(ToDense(back) * ToDense(back)));
  EXPECT_THAT(pass.Gradient(x).ToVector<float>(), ElementsAre(22, 22));
}

// O7
TEST_P(BackwardTest, AUsersAlgorithmStepsWithClippedGradientsAtAChangedRate) {
  group.RegisterEverywhere("optimizer::repeat", [](const Tensor& parameter, const Tensor& gradient,
                                                   const std::vector<Tensor>& state,
                                                   const OptimizerOptions& options, int64_t step) {
    const Tensor first = step == 1 ? gradient : state[0];
    SubInPlace(parameter, first, options.at("lr"));
    return std::vector{first};
  });
  const DistOptimizer optimizer(a, {"repeat", {{"lr", 1}}},
                                {a.Share(x), a.Call<RRef>("b", "weight")});
  for (const float size : {1.0F, 7.0F}) {
    const Pass pass = a.BeginPass();
    pass.Backward({Sum(pass.Call<Tensor>("b", "scale", Floats({6 * size, 0}))),
                   Sum(x * Floats({0, 8 * size}))});
    EXPECT_EQ(optimizer.ClipGradNorm(pass, 5), 10 * size);
    optimizer.Step(pass);
    optimizer.SetLearningRate(2);
  }
  EXPECT_THAT(weights[1].ToVector<float>(), Pointwise(FloatNear(1e-5), {-4, 7}));
  EXPECT_THAT(x.ToVector<float>(), Pointwise(FloatNear(1e-5), {1, -2}));
}

// O5
TEST_P(BackwardTest, AnOwnersRefusalReachesTheOptimizersMaker) {
  const RRef weight = a.Call<RRef>("b", "weight");
  WEFT_EXPECT_ERROR(DistOptimizer(a, {"lion", {}}, {weight}), kInvalidArgument, "lion", "\"b\"");
  WEFT_EXPECT_ERROR(DistOptimizer(a, Sgd{}, {weight, a.Remote("c", "echo", 1)}), kInvalidArgument,
                    "must be a Tensor", "\"c\"");
  WEFT_EXPECT_ERROR(DistOptimizer(a, Sgd{}, {}), kInvalidArgument, "no parameters");
}

WEFT_RUN_IN_ALL_MEDIA(BackwardTest);

// A random program over the tensors that it is given. With a caller, its branches run on random
// workers; without, they run here as they would on those.
std::vector<Tensor> RunProgram(const Caller* caller, const std::vector<Tensor>& weights, int rank,
                               int64_t seed, int depth, std::vector<Tensor> values) {
  std::mt19937 random(seed);
  const auto any = [&] { return values[random() % values.size()]; };
  for (int step = 0; step < 4; ++step) {
    const uint64_t choice = random() % (depth > 0 ? 4 : 2);
    const std::vector<Tensor> inputs = {any(), any()};
    if (choice < 2) {
      values.push_back(choice == 0 ? inputs[0] * weights[rank] / 8 : inputs[0] - inputs[1] / 2);
      continue;
    }
    const int callee = static_cast<int>(random() % 3);
    const auto branch = static_cast<int64_t>(random());
    std::ranges::move(
        caller != nullptr
            ? caller->Call<std::vector<Tensor>>(callee, "program", branch, depth - 1, inputs)
            : RunProgram(nullptr, weights, callee, branch, depth - 1, inputs),
        std::back_inserter(values));
  }
  return {values.back(), any()};
}

void CompareWithOneProcess(uint64_t seed) {
  Group group({.seed = seed});
  const std::vector<Tensor> weights = ServeWeights(group);
  group.RegisterEverywhere("program", [weights](const Request& request, int64_t branch, int depth,
                                                std::vector<Tensor> inputs) {
    return RunProgram(&request, weights, request.info().rank, branch, depth, std::move(inputs));
  });
  const auto loss = [&](const Caller* caller) {
    const std::vector<Tensor> outputs = RunProgram(caller, weights, 0, static_cast<int64_t>(seed),
                                                   static_cast<int>(1 + seed % 3), {weights[0]});
    return Sum(outputs[0] * outputs[1]);
  };
  Backward(loss(nullptr));
  {
    const Pass pass = group[0].BeginPass();
    pass.Backward(loss(&pass));
    for (int rank = 0; rank < 3; ++rank) {
      const Tensor expected = Gradient(weights[rank]);
      EXPECT_THAT(GradientOn(pass, rank),
                  Pointwise(FloatNear(1e-4), expected.defined() ? expected.ToVector<float>()
                                                                : std::vector<float>()));
    }
  }
  // The releases are lost.
  group.CutLinks(static_cast<int>(seed % 3));
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

// A4, A10, X1
TEST(BackwardSimulation, RandomProgramsGiveTheGradientsOfOneProcess) {
  for (int seed = 1; seed <= 60 * SeedCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    CompareWithOneProcess(seed);
  }
}

TEST(BackwardSimulation, ATwoWorkerStepIsThreeRoundTrips) {
  Group group({.seed = 1});
  ServeWeights(group);
  const Tensor x = Leaf({1, 2});
  Worker& a = group[0];
  const DistOptimizer optimizer(a, Sgd{}, {a.Share(x), a.Call<RRef>("b", "weight")});
  group.simulation().RunFor(1s);
  const size_t before = group.simulation().messages_sent();
  const Pass pass = a.BeginPass();
  pass.Backward(Sum(pass.Call<Tensor>("b", "scale", x)));
  optimizer.Step(pass);
  EXPECT_EQ(group.simulation().messages_sent() - before, 6);
}

}  // namespace
}  // namespace weft
