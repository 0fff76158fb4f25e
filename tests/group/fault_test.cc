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

// How long it takes for nothing to be left of a pass, and of a reference that one user gave
// another.
Duration TimeToTidy(uint64_t seed, const Faults& faults) {
  Group group({.seed = seed});
  for (int rank = 0; rank < 3; ++rank) group[rank].InjectFaults(faults);
  group[2].Register("drop", [](const RRef&) {});
  const TimePoint start = group.simulation().Now();
  group[0].BeginPass().Call("c", "drop", group[0].Remote("b", "echo", 1));
  const auto is_tidy = [&](int rank) { return group[rank].stats() == WorkerStats(); };
  EXPECT_TRUE(group.Eventually([&] { return is_tidy(0) && is_tidy(1) && is_tidy(2); }));
  return group.simulation().Now() - start;
}

// F1, F3, R16
TEST(FaultSimulation, EachControlMessageFailsAsOftenAsAskedAndIsRetriedAfterDoublingDelays) {
  for (int seed = 1; seed <= SeedCount() && !HasFailure(); ++seed) {
    for (const char* kind : {"fork", "accept", "delete", "release"}) {
      for (const int failures : {0, 6, 8}) {
        SCOPED_TRACE(absl::StrFormat("seed %d, %d failures of %s", seed, failures, kind));
        const Duration delays = 2ms * ((1 << failures) - 1);
        const Duration taken = TimeToTidy(seed, {{kind, {.failed_sends = failures}}});
        EXPECT_GE(taken, delays);
        EXPECT_LT(taken, delays + 100ms);
      }
    }
  }
}

// O5
TEST(FaultSimulation, AnOwnersFailureIsReportedOnlyOnceEveryOwnerHasAnswered) {
  Group group({.seed = 1});
  ServeWeights(group);
  group.RegisterEverywhere("optimizer::picky", [](const Request& request, absl::Span<Value>) {
    if (request.info().name == "b") Throw(absl::InternalError("not on b"));
  });
  Worker& a = group[0];
  const auto while_c_is_held_back = [&](const std::function<Future<Done>()>& begin) {
    group.Partition(0, 2);
    const Future<Done> outcome = begin();
    EXPECT_FALSE(outcome.ReadyWithin(1s));
    group.Heal(0, 2);
    return outcome.Wait();
  };
  const RRef on_c = a.Remote("c", "weight");
  const auto create = [&] {
    return DistOptimizer::CreateAsync(a, Sgd{}, {a.Remote("b", "echo", 1), on_c}).Created();
  };
  const DistOptimizer optimizer(a, {"picky", {}}, {a.Remote("b", "weight"), on_c});
  EXPECT_THAT(while_c_is_held_back(create), FailsWith(Code::kInvalidArgument, "must be a Tensor"));
  const Pass pass = a.BeginPass();
  pass.Backward(pass.Call<Tensor>("b", "scale", pass.Call<Tensor>("c", "scale", Ones({1}))));
  EXPECT_THAT(while_c_is_held_back([&] { return optimizer.StepAsync(pass); }),
              FailsWith(Code::kInternal, "not on b", "applied by \"c\""));
}

// The gradient of a tensor that many calls use, with terms of very different sizes.
std::vector<float> GradientOfManyUses(uint64_t seed, int sparse_uses, bool deterministic) {
  Group group({.seed = seed}, {.deterministic = deterministic});
  group.RegisterEverywhere("onward", [](const Request& request, const Tensor& x, int callee) {
    return request.CallAsync(callee, "echo", x);
  });
  const Tensor x = RequireGrad(Ones({4, 4}));
  Generator random(1);
  const Pass pass = group[0].BeginPass();
  std::vector<Tensor> roots;
  roots.reserve(12);
  for (int use = 0; use < 12; ++use) {
    const Tensor rows = Embedding(pass.Call<Tensor>(use % 3, "onward", x, use / 3 % 3),
                                  Arange(0, 4), {.sparse = use < sparse_uses});
    roots.push_back(Sum(rows * Exp(Rand({4, 4}, DType::kFloat32, random) * 10)));
  }
  pass.Backward(roots);
  const Tensor gradient = pass.Gradient(x);
  EXPECT_EQ(gradient.is_sparse(), sparse_uses == 12);
  return ToDense(gradient).ToVector<float>();
}

// X6
TEST(DeterminismSimulation, TheOrderOfMessagesChangesNoBit) {
  for (const int sparse_uses : {0, 6, 12}) {
    SCOPED_TRACE(sparse_uses);
    std::set<std::vector<float>> ordinary;
    std::set<std::vector<float>> deterministic;
    for (uint64_t seed = 1; seed <= 30; ++seed) {
      ordinary.insert(GradientOfManyUses(seed, sparse_uses, false));
      deterministic.insert(GradientOfManyUses(seed, sparse_uses, true));
    }
    EXPECT_GT(ordinary.size(), 1);
    EXPECT_EQ(deterministic.size(), 1);
  }
}

}  // namespace
}  // namespace weft
