// Timeouts, deadlines that travel, and cancellation.

#include <atomic>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// Every worker serves "linger", which answers only when it is cancelled.
class CancellationTest : public GroupTest {
 protected:
  CancellationTest() {
    group.RegisterEverywhere("linger", [started = started, told = told](const Request& request) {
      ++*started;
      return request.WhenCancelled().Then([request, told](const Future<Value>&) {
        if (request.cancelled()) ++*told;
        if (request.time_left() == 0s) Throw(absl::DeadlineExceededError("too late"));
        return Value();
      });
    });
  }

  const std::shared_ptr<std::atomic<int>> started = std::make_shared<std::atomic<int>>(0);
  const std::shared_ptr<std::atomic<int>> told = std::make_shared<std::atomic<int>>(0);
};

// T1
TEST_P(CancellationTest, ANewDefaultTimeoutAffectsOnlyLaterCalls) {
  EXPECT_EQ(a.default_timeout(), 60s);
  const Future<Value> earlier = a.CallAsync("b", "linger");
  a.SetDefaultTimeout(5ms);
  EXPECT_EQ(a.default_timeout(), 5ms);
  WEFT_EXPECT_ERROR(a.Call("b", "linger"), kDeadlineExceeded, "within 5ms");
  EXPECT_TRUE(earlier.Cancel());
  a.SetDefaultTimeout(0s);
  EXPECT_EQ(a.default_timeout(), 0s);
  WEFT_EXPECT_ERROR(a.SetDefaultTimeout(-1s), kInvalidArgument, "negative");
}

// X17
TEST_P(CancellationTest, ACancellationFailsAtOnceAndReachesNestedCalls) {
  b.Register("relay", [](const Request& request) {
    request.CallAsync("a", "linger");
    return request.CallAsync("c", "linger");
  });
  const Future<Value> reply = a.CallAsync("b", "relay");
  ASSERT_TRUE(group.Eventually([&] { return *started == 2; }));
  EXPECT_TRUE(reply.Cancel());
  EXPECT_THAT(reply.Wait(0s), FailsWith(Code::kCancelled, "cancelled"));
  EXPECT_FALSE(reply.Cancel());
  EXPECT_TRUE(group.Eventually([&] { return *told == 2; }));
}

// X17
TEST_P(CancellationTest, ACancellationThatOvertakesItsLargeRequestStillCounts) {
  b.Register("take", [](const Request& request, const Tensor&) { return request.WhenCancelled(); });
  // The fixture would wait for a handler that was never told.
  for (int i = 0; i < 8; ++i) a.WithTimeout(0s).CallAsync("b", "take", Zeros({1 << 20})).Cancel();
  EXPECT_TRUE(group.Eventually([&] { return a.stats().pending_calls == 0; }));
}

// X17, X18
TEST_P(CancellationTest, DetachedCallsAndThoseAfterTheAnswerAreOnTheirOwn) {
  const Promise<Value> detached = group.NewPromise();
  std::optional<Request> kept;
  c.Register("time_left", [](const Request& request) { return request.time_left().count(); });
  b.Register("spawn", [&kept, detached](const Request& request) {
    kept = request;
    detached.Follow(request.Detached().WithTimeout(0s).CallAsync("c", "time_left"));
    return request.WhenCancelled();
  });
  const Future<Value> reply = a.CallAsync("b", "spawn");
  EXPECT_EQ(detached.future().Get(), Value(kNoLimit.count()));
  reply.Cancel();
  EXPECT_TRUE(group.Eventually([&] { return kept->time_left() == kNoLimit; }));
  EXPECT_EQ(kept->Call<int>("c", "echo", 1), 1);
}

// X18
TEST_P(CancellationTest, ADeadlineLimitsEveryNestedCall) {
  c.Register("time_left", [](const Request& request) { return request.time_left().count(); });
  b.Register("relay", [](const Request& request, const std::string& function) {
    return request.WithTimeout(0s).CallAsync("c", function);
  });
  EXPECT_LE(Duration(a.WithTimeout(20s).Call<int64_t>("b", "relay", "time_left")), 20s);
  EXPECT_EQ(Duration(a.WithTimeout(0s).Call<int64_t>("b", "relay", "time_left")), kNoLimit);
  WEFT_EXPECT_ERROR(a.WithTimeout(20ms).Call("b", "relay", "linger"), kDeadlineExceeded, "20ms");
}

// X18, F2
TEST_P(CancellationTest, ARequestThatIsLateIsNotStarted) {
  a.InjectFaults({{"call", {.delay = 20ms}}});
  WEFT_EXPECT_ERROR(a.WithTimeout(10ms).Call("b", "linger"), kDeadlineExceeded, "10ms");
  EXPECT_EQ(a.Call<int>("b", "echo", 1), 1);
  EXPECT_EQ(*started, 0);
}

// X17, T5
TEST_P(CancellationTest, ACreationCanBeCancelledButNotByCancellingAWait) {
  const RRef rref = a.Remote("b", "linger");
  ASSERT_TRUE(group.Eventually([&] { return *started == 1; }));
  rref.Created().Cancel();
  a.ToHereAsync(rref).Cancel();
  EXPECT_TRUE(rref.CancelCreation());
  WEFT_EXPECT_ERROR(a.ToHere(rref), kCancelled, "creation failed");
  EXPECT_TRUE(group.Eventually([&] { return *told == 1; }));
}

// X19, T6
TEST_P(CancellationTest, EveryWaitHonoursEvenATinyTimeout) {
  const RRef own = a.Remote("a", "linger");
  const Caller hasty = a.WithTimeout(1ns);
  WEFT_EXPECT_ERROR(hasty.Call("b", "linger"), kDeadlineExceeded, "1ns");
  WEFT_EXPECT_ERROR(hasty.ToHere(own), kDeadlineExceeded, "1ns");
  WEFT_EXPECT_ERROR(hasty.TypeOf(own), kDeadlineExceeded, "1ns");
  WEFT_EXPECT_ERROR(hasty.Barrier(), kDeadlineExceeded, "within");
  const Pass pass = a.BeginPass();
  const Tensor loss = Sum(pass.Call<Tensor>("b", "echo", RequireGrad(Ones({2}))));
  a.InjectFaults({{"backward", {.delay = 50ms}}});
  WEFT_EXPECT_ERROR(pass.WithTimeout(1ms).Backward(loss), kDeadlineExceeded, "backward");
  own.CancelCreation();
}

// X17, E6
TEST_P(CancellationTest, LosingTheCallerTellsItsHandlers) {
  a.WithTimeout(0s).CallAsync("b", "linger");
  ASSERT_TRUE(group.Eventually([&] { return *started == 1; }));
  Kill(0);
  EXPECT_TRUE(group.Eventually([&] { return *told == 1; }));
}

// X17, H6
TEST_P(CancellationTest, StoppingTellsRunningHandlers) {
  a.CallAsync("b", "linger");
  ASSERT_TRUE(group.Eventually([&] { return *started == 1; }));
  Kill(1);
  EXPECT_TRUE(group.Eventually([&] { return *told == 1; }));
}

// T4
TEST_P(CancellationTest, ReplyExpiryAndCancellationRaceToOneOutcome) {
  const auto outcomes = std::make_shared<std::atomic<int>>(0);
  for (int i = 0; i < 300; ++i) {
    const Future<Value> reply = a.WithTimeout(Duration(1 + i * 3000)).CallAsync("b", "echo", i);
    reply.OnReady([outcomes](const Future<Value>&) { ++*outcomes; });
    if (i % 3 == 0) reply.Cancel();
    if (reply.Wait().ok()) {
      EXPECT_EQ(reply.value(), Value(i));
    }
  }
  EXPECT_TRUE(group.Eventually([&] { return *outcomes == 300; }));
}

// T4
TEST_P(CancellationTest, NoOutcomeLeavesATimerOrAnEntryBehind) {
  const auto outcomes = std::make_shared<std::atomic<int>>(0);
  for (int i = 0; i < 60; ++i) {
    const Caller timed = a.WithTimeout(i % 2 == 0 ? Duration(1h) : i * 20us);
    const Future<Value> reply =
        i % 3 == 0 ? timed.CallAsync("b", "echo", i) : timed.CallAsync("b", "linger");
    reply.OnReady([outcomes](const Future<Value>&) { ++*outcomes; });
    if (i % 5 == 0) reply.Cancel();
  }
  a.Call("b", "echo", 1);
  EXPECT_GT(a.metrics().gauges.at("deadlines"), 0);
  Kill(1);
  EXPECT_TRUE(group.Eventually([&] { return *outcomes == 60; }));
  for (const char* gauge : {"deadlines", "calls_with_deadline", "pending_replies"}) {
    EXPECT_TRUE(group.Eventually([&] { return a.metrics().gauges.at(gauge) == 0; })) << gauge;
  }
}

// T4
TEST_P(CancellationTest, AnExpiredCallOfAPassKeepsNoTimerWhileItsReplyIsOwed) {
  const Promise<Value> gate = group[1].NewPromise();
  group[1].Register("gated", [gate] { return gate.future(); });
  const Pass pass = a.BeginPass();
  WEFT_EXPECT_ERROR(pass.WithTimeout(5ms).Call("b", "gated"), kDeadlineExceeded, "gated");
  EXPECT_EQ(a.metrics().gauges.at("calls_with_deadline"), 0);
  gate.Set({});
}

WEFT_RUN_IN_ALL_MEDIA(CancellationTest);

// X17, X18
TEST(QueueTest, ACancelledOrExpiredRequestThatWaitsForAThreadNeverStarts) {
  Worker worker({.threads = 1});
  const Promise<Done> entered;
  const Promise<Done> gate;
  std::atomic<int> runs = 0;
  worker.Register("occupy", [=] {
    entered.Set({});
    gate.future().Get();
  });
  worker.Register("count", [&runs] { return ++runs; });
  worker.Start();
  worker.CallAsync(0, "occupy");
  entered.future().Get();
  worker.CallAsync(0, "count").Cancel();
  worker.InjectFaults({{"call", {.delay = 1ms}}});
  WEFT_EXPECT_ERROR(worker.WithTimeout(1ms).Call(0, "count"), kDeadlineExceeded, "count");
  // It needs no thread, and follows the cancellation on the one link.
  worker.Barrier();
  gate.Set({});
  EXPECT_EQ(worker.Call<int>(0, "count"), 1);
  worker.Shutdown();
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace weft
