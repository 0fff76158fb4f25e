// Injected faults, and what must survive them.

#include <atomic>
#include <set>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// Every worker has a weight, and serves "weight", "scale" (by that) and "gradient" (of that).
std::vector<Tensor> ServeWeights(Group& group) {
  const std::vector<Tensor> weights = {RequireGrad(Floats({2})), RequireGrad(Floats({3})),
                                       RequireGrad(Floats({5}))};
  const auto own = [weights](const Request& request) { return weights[request.info().rank]; };
  group.RegisterEverywhere("weight", own);
  group.RegisterEverywhere(
      "scale", [own](const Request& request, const Tensor& x) { return x * own(request); });
  group.RegisterEverywhere(
      "gradient", [own](const Request& request) { return request.Gradient(own(request)); });
  return weights;
}

class FaultTest : public GroupTest {
 protected:
  DistOptimizer NewOptimizer() {
    return {a,
            Sgd{.lr = 1},
            {a.Remote("a", "weight"), a.Remote("b", "weight"), a.Remote("c", "weight")}};
  }
  // The sum of the three weights.
  Tensor Loss(const Pass& pass) {
    return Sum(weights[0] + pass.Call<Tensor>("b", "scale", Ones({1})) +
               pass.Call<Tensor>("c", "scale", Ones({1})));
  }
  std::vector<double> Weights() const {
    return {weights[0].Item(), weights[1].Item(), weights[2].Item()};
  }

  const std::vector<Tensor> weights = ServeWeights(group);
};

// F2
TEST_P(FaultTest, SettingsAreCheckedAndReadBack) {
  const Faults faults = {{"fork", {.failed_sends = 2}}, {"call", {.delay = 1ms}}};
  a.InjectFaults(faults);
  WEFT_EXPECT_ERROR(a.InjectFaults({{"frok", {}}}), kInvalidArgument, "\"frok\"", "fork");
  WEFT_EXPECT_ERROR(a.InjectFaults({{"call", {.delay = -1s}}}), kInvalidArgument, "negative");
  WEFT_EXPECT_ERROR(a.InjectFaults({{"call", {.failed_sends = -1}}}), kInvalidArgument, "negative");
  EXPECT_EQ(a.faults(), faults);
}

// F1, F4, C13
TEST_P(FaultTest, AFailedCallOrCreationIsMarkedAndNotRetried) {
  const auto runs = std::make_shared<std::atomic<int>>(0);
  group.RegisterEverywhere("count", [runs](const Value&) { return ++*runs; });
  const RRef argument = a.Remote("c", "echo", 1);
  a.InjectFaults({{"call", {.failed_sends = 2}}, {"remote", {.failed_sends = 1}}});
  for (const char* callee : {"a", "b"}) {
    const int before = *runs;
    for (int attempt = 0; attempt < 2; ++attempt) {
      const absl::Status status = a.CallAsync(callee, "count", argument).Wait();
      EXPECT_THAT(status, FailsWith(Code::kUnavailable, "count did not run"));
      EXPECT_TRUE(IsInjected(status));
    }
    const RRef rref = a.Remote(callee, "count", argument);
    EXPECT_TRUE(IsInjected(rref.Created().Wait()));
    WEFT_EXPECT_ERROR(a.ToHere(rref), kUnavailable, "creation failed");
    EXPECT_EQ(a.Call<int>(callee, "count", argument), before + 1);
  }
  a.InjectFaults({});
  EXPECT_FALSE(IsInjected(a.CallAsync("b", "missing").Wait()));
}

// F3, R16, A10
TEST_P(FaultTest, LostAndDuplicatedControlMessagesChangeNothing) {
  const Fault thrice{.failed_sends = 3, .lost_replies = 2};
  for (Worker* worker : {&a, &b, &c}) {
    worker->InjectFaults(
        {{"fork", thrice}, {"accept", thrice}, {"delete", thrice}, {"release", thrice}});
  }
  c.Register("fetch",
             [](const Request& request, const RRef& rref) { return request.ToHereAsync(rref); });
  const Pass pass = a.BeginPass();
  const Future<Value> fetched = pass.CallAsync("c", "fetch", pass.Remote("b", "scale", weights[0]));
  pass.Backward(Sum(fetched.Get().ToTensor()));
  EXPECT_EQ(pass.Gradient(weights[0]).Item(), 3);
}

// F5
TEST_P(FaultTest, ACreationThatArrivesTooLateLeavesNothing) {
  a.InjectFaults({{"remote", {.delay = 20ms}}});
  WEFT_EXPECT_ERROR(a.ToHere(a.WithTimeout(1ms).Remote("b", "echo", a.Share(1))), kDeadlineExceeded,
                    "creation failed");
}

// X2
TEST_P(FaultTest, AStepThatIsRepeatedAfterALostReplyOrATimeoutAppliesOnce) {
  const DistOptimizer optimizer = NewOptimizer();
  const Pass pass = a.BeginPass();
  pass.Backward(Loss(pass));
  a.InjectFaults({{"step", {.lost_replies = 2}}});
  WEFT_EXPECT_ERROR(optimizer.Step(pass), kUnavailable, "may have run");
  EXPECT_THAT(Weights(), ElementsAre(1, 2, 4));
  a.InjectFaults({{"step", {.delay = 5ms}}});
  WEFT_EXPECT_ERROR(optimizer.Step(pass.WithTimeout(1ms)), kDeadlineExceeded, "step");
  optimizer.Step(pass);
  optimizer.Step(pass);
  EXPECT_THAT(Weights(), ElementsAre(1, 2, 4));
  pass.Backward(Loss(pass));
  optimizer.Step(pass);
  EXPECT_THAT(Weights(), ElementsAre(-1, 0, 2));
}

// X3, O5
TEST_P(FaultTest, AStepThatFailsPartWayNamesItsOwnersAndIsCompletedByRepeatingIt) {
  const auto refusals = std::make_shared<std::atomic<int>>(1);
  group.RegisterEverywhere("optimizer::moody",
                           [refusals](const Request& request, const Tensor& parameter,
                                      const Tensor& gradient, const Value&, const Value&, int) {
                             SubInPlace(parameter, gradient);
                             if (request.info().name == "c" && (*refusals)-- > 0)
                               Throw(absl::InternalError("not now"));
                           });
  const DistOptimizer optimizer(
      a, {"moody", {}},
      {a.Remote("a", "weight"), a.Remote("b", "weight"), a.Remote("c", "weight")});
  const Pass pass = a.BeginPass();
  pass.Backward(Loss(pass));
  WEFT_EXPECT_ERROR(optimizer.Step(pass), kInternal, "not now", "applied by \"a\", \"b\"",
                    "completes it on \"c\"");
  EXPECT_THAT(optimizer.AppliedBy(pass), ElementsAre(a.info(), b.info()));
  EXPECT_THAT(Weights(), ElementsAre(1, 2, 5));
  optimizer.Step(pass);
  EXPECT_THAT(Weights(), ElementsAre(1, 2, 4));
}

// A9
TEST_P(FaultTest, AFailedBackwardLeavesNoGradientsAndARetainedGraphRunsAgain) {
  const DistOptimizer optimizer = NewOptimizer();
  const auto refusals = std::make_shared<std::atomic<int>>(0);
  AddGradientHook(weights[2], [refusals](const Tensor& gradient) {
    if ((*refusals)-- > 0) Throw(absl::InternalError("not now"));
    return gradient;
  });
  const Pass pass = a.BeginPass();
  const Tensor loss = Loss(pass);
  for (int successes = 0; successes < 3; ++successes) {
    *refusals = 1;
    WEFT_EXPECT_ERROR(pass.Backward(loss, /*retain_graph=*/true), kInternal, "not now", "\"c\"");
    WEFT_EXPECT_ERROR(optimizer.Step(pass), kFailedPrecondition, "incomplete");
    const Value on_b = pass.Call("b", "gradient");
    EXPECT_EQ(on_b.is_none() ? 0 : on_b.ToTensor().Item(), successes);
    pass.Backward(loss, /*retain_graph=*/true);
  }
  optimizer.Step(pass);
  EXPECT_THAT(Weights(), ElementsAre(-1, 0, 2));
}

// A10
TEST_P(FaultTest, ReleasingAPassDuringItsBackwardIsAnError) {
  const Promise<Value> gate = group.NewPromise();
  AddGradientHook(weights[1], [gate](const Tensor& gradient) {
    gate.future().Get();
    return gradient;
  });
  Future<Done> over;
  {
    const Pass pass = a.BeginPass();
    over = pass.BackwardAsync({Loss(pass)});
  }
  gate.Set({});
  EXPECT_THAT(over.Wait(), FailsWith(Code::kAborted, "released during its backward"));
}

WEFT_RUN_IN_ALL_MEDIA(FaultTest);

// The gradient of a tensor that many calls use, with terms of very different sizes.
std::vector<float> GradientOfManyUses(uint64_t seed, bool deterministic) {
  Group group({.seed = seed}, {.deterministic = deterministic});
  group.RegisterEverywhere("onward", [](const Request& request, const Tensor& x, int callee) {
    return request.CallAsync(callee, "echo", x);
  });
  const Tensor x = RequireGrad(Ones({16}));
  Generator random(1);
  const Pass pass = group[0].BeginPass();
  std::vector<Tensor> roots;
  roots.reserve(12);
  for (int use = 0; use < 12; ++use) {
    roots.push_back(Sum(pass.Call<Tensor>(use % 3, "onward", x, use / 3 % 3) *
                        Exp(Rand({16}, DType::kFloat32, random) * 10)));
  }
  pass.Backward(roots);
  return pass.Gradient(x).ToVector<float>();
}

// X6
TEST(DeterminismSimulation, TheOrderOfMessagesChangesNoBit) {
  std::set<std::vector<float>> ordinary;
  std::set<std::vector<float>> deterministic;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    ordinary.insert(GradientOfManyUses(seed, false));
    deterministic.insert(GradientOfManyUses(seed, true));
  }
  EXPECT_GT(ordinary.size(), 1);
  EXPECT_EQ(deterministic.size(), 1);
}

}  // namespace
}  // namespace weft
