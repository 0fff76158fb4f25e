#include <atomic>
#include <stdexcept>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

using CallTest = GroupTest;

// C1, C3
TEST_P(CallTest, RunsOperatorsAndRegisteredFunctionsOnAnyTarget) {
  group.RegisterEverywhere("who", [](const Request& request) {
    return request.caller().name + " to " + request.info().name;
  });
  b.Register("nothing", [] {});
  EXPECT_EQ(a.Call<std::string>("b", "who"), "a to b");
  EXPECT_EQ(b.Call<std::string>(0, "who"), "b to a");
  EXPECT_EQ(c.Call<std::string>(c.info(), "who"), "c to c");
  EXPECT_TRUE(a.Call("b", "nothing").is_none());
  const auto sum = a.Call<Tensor>("c", "aten::add", Floats({1, 2}), Floats({3, 4}), Kw("alpha", 2));
  EXPECT_THAT(sum.ToVector<float>(), ElementsAre(7, 10));
  EXPECT_EQ(a.TransportTo("b"), GetParam().seed > 0 ? "simulated" : GetParam().transport);
  EXPECT_EQ(a.members(), (std::vector<WorkerInfo>{{"a", 0}, {"b", 1}, {"c", 2}}));
}

// C4
TEST_P(CallTest, CarriesNestedValues) {
  const Value value = Value::Dict({{"list", Value::List({Value(), true, -7, 2.5})},
                                   {3, Value::Tuple({"\xC3\xA9", Value::Bytes({0, 1, 0})})}});
  EXPECT_EQ(a.Call("b", "echo", value), value);
}

// C5, C6
TEST_P(CallTest, TensorsOfEverySizeAndLayoutArriveAsCopies) {
  Generator random(1);
  const Tensor large = RandInt({700, 300}, -99, 99, random);
  for (const Tensor& sent : {Full({}, 3, DType::kInt64), Zeros({0, 4}, DType::kInt64),
                             Slice(large, 0, 1, 9, 3), large, T(large), Slice(large, 0, 9, 600)}) {
    for (const char* callee : {"a", "b"}) {
      const auto got = a.Call<Tensor>(callee, "echo", sent);
      EXPECT_EQ(got.shape(), sent.shape());
      EXPECT_EQ(got.ToVector<int64_t>(), sent.ToVector<int64_t>());
      EXPECT_NE(got.storage(), sent.storage());
    }
  }
  const std::string long_text(3 << 20, 'x');
  EXPECT_EQ(a.Call<std::string>("b", "echo", long_text), long_text);
}

// C6
TEST_P(CallTest, TheCallerNeverSeesWhatACalleeWritesToAnArgument) {
  group.RegisterEverywhere("fill", [](const Tensor& x) { return Sum(FillInPlace(x, 1)).Item(); });
  for (const int64_t size : {1, 50'000, 400'000}) {
    for (const char* callee : {"a", "b"}) {
      const Tensor sent = Zeros({size});
      EXPECT_EQ(a.Call<double>(callee, "fill", sent), size);
      EXPECT_EQ(Sum(sent).Item(), 0);
    }
  }
}

// C5
TEST_P(CallTest, AViewSendsOnlyItsOwnElements) {
  const Tensor matrix = Zeros({1000, 1000});
  for (const Tensor& view :
       {Select(matrix, 0, 7), Select(matrix, 1, 7), Slice(matrix, 0, 5, 105)}) {
    EXPECT_EQ(a.Call<Tensor>("b", "echo", view).storage()->size(), view.nbytes());
  }
}

// C2, C7, C9, C12
TEST_P(CallTest, EachReplyReachesItsOwnFuture) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  const Future<Value> first = a.CallAsync("b", "later");
  std::vector<Future<Value>> rest;
  rest.reserve(500);
  for (int i = 0; i < 500; ++i) rest.push_back(a.CallAsync(i % 3, "echo", i));
  const std::vector<Value> values = WaitAll(rest);
  for (int i = 0; i < 500; ++i) EXPECT_EQ(values[i], Value(i));
  EXPECT_FALSE(first.ready());
  gate.Set("open");
  EXPECT_EQ(first.Get(), Value("open"));
  EXPECT_EQ(first.Get(), Value("open"));
}

// C8, X16
TEST_P(CallTest, HandlersMayWaitForCallsOfTheirOwnBeyondThePoolsSize) {
  group.RegisterEverywhere("descend", [](const Request& request, int depth) {
    return depth == 0 ? 0 : 1 + request.Call<int>(request.caller(), "descend", depth - 1);
  });
  // A simulation has them all on one stack.
  const int depth = GetParam().seed > 0 ? 100 : 1000;
  EXPECT_EQ(a.Call<int>("b", "descend", depth), depth);
  EXPECT_EQ(a.Call<int>("b", "descend", 2), 2);
}

// C10
TEST_P(CallTest, CallbacksMayMakeCalls) {
  const Future<int> chained = a.CallAsync("b", "echo", 20).Then([this](const Future<Value>& first) {
    return a.Call<int>("c", "echo", first.Get().ToInt() + 1);
  });
  EXPECT_EQ(chained.Get(), 21);
}

// C10
TEST_P(CallTest, CallbacksMayWaitAnywhereInAChainOfAPlainPromise) {
  const Promise<Value> first;
  Future<Value> last = first.future();
  for (int link = 0; link < 40; ++link) {
    last = last.Then([this](const Future<Value>& count) {
      return Value(WaitAll<Value>({a.Remote("b", "echo", 1).Created()}).size() +
                   count.Get().ToInt());
    });
  }
  first.Set(0);
  EXPECT_EQ(last.Get(), Value(40));

  const Promise<Value> follower;
  const Future<Value> nested = AllOf<Value>({follower.future()}).Then([this](const Future<Done>&) {
    return a.Call("b", "echo", 2);
  });
  follower.Follow(a.CallAsync("b", "echo", 1));
  EXPECT_TRUE(group.Eventually([&] { return nested.ready(); }));
}

// T2, T3
TEST_P(CallTest, AnExpiredCallNamesItsLimitAndLeavesTheLinkUsable) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  const Future<Value> patient = a.WithTimeout(0s).CallAsync("b", "later");
  WEFT_EXPECT_ERROR(a.WithTimeout(5ms).Call("b", "later"), kDeadlineExceeded, "\"b\"", "later",
                    "5ms");
  gate.Set(1);
  EXPECT_EQ(a.Call<int>("b", "echo", 2), 2);
  EXPECT_EQ(patient.Get(), Value(1));
  WEFT_EXPECT_ERROR(a.WithTimeout(-1s), kInvalidArgument, "negative");
}

// E1, E2
TEST_P(CallTest, AFailureKeepsItsCodeMessageAndOrigin) {
  const std::string message = "line one\nl\xC3\xADne two";
  c.Register("fail", [message] { Throw(absl::OutOfRangeError(message)); });
  b.Register("relay", [](const Request& request) { request.Call("c", "fail"); });
  b.Register("throw", [] { throw std::runtime_error("plain"); });
  const absl::Status status = a.CallAsync("b", "relay").Wait();
  EXPECT_EQ(status.code(), Code::kOutOfRange);
  EXPECT_EQ(status.message(), message);
  EXPECT_EQ(OriginOf(status).worker, "c");
  EXPECT_EQ(OriginOf(status).function, "fail");
  EXPECT_THAT(Describe(a.CallAsync("b", "throw").Wait()), ::testing::HasSubstr("plain"));
  EXPECT_EQ(a.Call<int>("c", "echo", 1), 1);
}

// E3, E4
TEST_P(CallTest, UnknownNamesAndWrongArgumentsFailThatCallAlone) {
  b.Register("scale(Tensor x, float by=2) -> Tensor",
             [](const Tensor& x, double by) { return x * by; });
  WEFT_EXPECT_ERROR(a.CallAsync("d", "echo", 1), kNotFound, "\"d\"", "\"a\", \"b\", \"c\"");
  WEFT_EXPECT_ERROR(a.Remote(3, "echo", 1), kNotFound, "rank 3");
  WEFT_EXPECT_ERROR(a.Call("b", "ehco", 1), kNotFound, "\"ehco\"");
  WEFT_EXPECT_ERROR(a.Call("b", "scale", "x"), kInvalidArgument, "scale", "must be Tensor");
  WEFT_EXPECT_ERROR(a.Call("b", "scale", Floats({1}), Kw("to", 1)), kInvalidArgument, "\"to\"");
  WEFT_EXPECT_ERROR(a.Call<int>("b", "echo", "text"), kInvalidArgument, "int", "str");
  EXPECT_EQ(a.Call<Tensor>("b", "scale", Floats({1})).Item(), 2);
}

// E5
TEST_P(CallTest, AValueThatCannotTravelFailsWithAReason) {
  const Value future = Future<Value>::Ready(1);
  b.Register("wrapped", [future] { return Value::List({future}); });
  WEFT_EXPECT_ERROR(a.Call("b", "echo", future), kInvalidArgument, "a future cannot travel");
  WEFT_EXPECT_ERROR(a.Call("b", "wrapped"), kInvalidArgument, "a future cannot travel");
  // The reference that was encoded first is taken back, or the fixture would find it.
  WEFT_EXPECT_ERROR(a.Call("b", "echo", a.Share(1), future), kInvalidArgument, "future");
}

// E6, C13
TEST_P(CallTest, LosingAWorkerFailsItsCallsAtOnceAndNoOthers) {
  const Promise<Value> arrived = group.NewPromise();
  const Promise<Value> gate = group.NewPromise();
  group.RegisterEverywhere("later", [arrived, gate](const Request& request) {
    if (request.info().name == "b") arrived.Set({});
    return gate.future();
  });
  const Future<Value> doomed = a.WithTimeout(0s).CallAsync("b", "later");
  const Future<Value> spared = a.CallAsync("c", "later");
  arrived.future().Get();
  Kill(1);
  EXPECT_THAT(doomed.Wait(), FailsWith(Code::kUnavailable, "\"b\"", "later may have run"));
  WEFT_EXPECT_ERROR(a.Call("b", "echo", 1), kUnavailable, "\"b\"", "echo did not run");
  gate.Set(5);
  EXPECT_EQ(spared.Get(), Value(5));
}

// H1, H2
TEST_P(CallTest, ShutdownWaitsForCallsThatNobodyWaitsFor) {
  const auto hops = std::make_shared<std::atomic<int>>(0);
  group.RegisterEverywhere("hop", [hops](const Request& request, int left) {
    ++*hops;
    if (left > 0) request.CallAsync((request.info().rank + 1) % 3, "hop", left - 1);
  });
  a.CallAsync("b", "hop", 299);
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  EXPECT_EQ(*hops, 300);
}

// H2
TEST_P(CallTest, ShutdownWaitsForCallsThatCallbacksAreYetToMake) {
  const auto hops = std::make_shared<std::atomic<int>>(0);
  group.RegisterEverywhere("hop", [hops](const Request& request, int left) {
    if (++*hops; left == 0) return;
    const Caller own = request.Detached();
    own.CallAsync(own.info(), "echo", 1).Then([own, left](const Future<Value>&) {
      own.CallAsync((own.info().rank + 1) % 3, "hop", left - 1);
    });
  });
  a.CallAsync("b", "hop", 299);
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  EXPECT_EQ(*hops, 300);
}

// H3, H6
TEST_P(CallTest, ShutdownReleasesWhatIsStillHeld) {
  const RRef held = a.Remote("b", "echo", 1);
  const Pass open = a.BeginPass();
  open.Call("c", "echo", 1);
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  WEFT_EXPECT_ERROR(a.ToHere(held), kFailedPrecondition, "released at shutdown");
  WEFT_EXPECT_ERROR(a.Call("c", "echo", held), kFailedPrecondition, "released at shutdown");
  WEFT_EXPECT_ERROR(a.Call("b", "echo", 1), kFailedPrecondition, "not running");
  WEFT_EXPECT_ERROR(a.BeginPass(), kFailedPrecondition, "shut down");
}

// X13
TEST_P(CallTest, ShutdownNamesALostMember) {
  Kill(2);
  const std::vector<absl::Status> outcomes = group.ShutDown();
  EXPECT_THAT(outcomes[0], FailsWith(Code::kUnavailable, "\"c\""));
  EXPECT_THAT(outcomes[1], FailsWith(Code::kUnavailable, "\"c\""));
}

// H5, H6
TEST_P(CallTest, ShutdownGivesUpAtItsTimeoutAndStopsAllTheSame) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  const Future<Value> pending = a.CallAsync("b", "later");
  WEFT_EXPECT_ERROR(a.Shutdown(20ms), kDeadlineExceeded, "20ms", "\"b\", \"c\"");
  EXPECT_THAT(pending.Wait(), FailsWith(Code::kFailedPrecondition, "not running"));
  Kill(0);
}

WEFT_RUN_IN_ALL_MEDIA(CallTest);

// H2
TEST(CallSimulation, ShutdownWaitsForAnAsynchronousHandlerWhoseCallerHasGivenUp) {
  Group group({.seed = 1});
  const Promise<Value> gate = group.NewPromise();
  const Promise<Value> answer = group.NewPromise();
  group[1].Register("later", [gate, answer](const Request& request) {
    gate.future().OnReady([answer, own = request.Detached()](const Future<Value>&) {
      answer.Follow(own.CallAsync("c", "echo", 1));
    });
    return answer.future();
  });
  WEFT_EXPECT_ERROR(group[0].WithTimeout(1s).Call("b", "later"), kDeadlineExceeded, "later");
  group.simulation().RunAt(group.simulation().Now() + 5s, [gate] { gate.Set({}); });
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  EXPECT_EQ(answer.future().Get(), Value(1));
}

// C13, X12
TEST(CallSimulation, ACallOnABrokenLinkStartsAtMostOnceAndNeverAfterALaterLinksCall) {
  for (int seed = 1; seed <= 100 * SeedCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Group group({.seed = static_cast<uint64_t>(seed)});
    Worker& a = group[0];
    std::vector<Future<Value>> doomed;
    doomed.reserve(8);
    // Each call leaves a pass on the callee as it arrives, which only a later release removes.
    for (int i = 0; i < 8; ++i) doomed.push_back(a.BeginPass().CallAsync("b", "count", i));
    std::vector<int> runs(8);
    group[1].Register("count", [&runs](int i) { ++runs[i]; });
    group.CutLinks(0);
    AllOf(doomed).Wait().IgnoreError();
    EXPECT_TRUE(group.EventuallyHoldsNothing());
    EXPECT_THAT(runs, ::testing::Each(::testing::Le(1)));
    EXPECT_EQ(a.Call<int>("b", "echo", 1), 1);
  }
}

}  // namespace
}  // namespace weft
