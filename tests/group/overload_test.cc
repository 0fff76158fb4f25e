// Callers who are faster than their callees.

#include "core/worker/plumbing.h"
#include "tests/group/gate.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

int64_t Gauge(const Worker& worker, const char* name) { return worker.metrics().gauges.at(name); }

std::vector<Future<Value>> Hold(const Caller& caller, int count) {
  std::vector<Future<Value>> replies;
  replies.reserve(count);
  for (int i = 0; i < count; ++i) replies.push_back(caller.CallAsync("b", "hold", i));
  return replies;
}

void ExpectUnsent(const absl::Status& status, Code code, const char* text) {
  EXPECT_THAT(status, FailsWith(code, text, "did not run"));
  EXPECT_TRUE(DidNotRun(status));
}

class OverloadTest : public ::testing::TestWithParam<Medium> {
 protected:
  void Start(const WorkerOptions& options) {
    gate.emplace(group.emplace(GetParam(), options));
    a = &(*group)[0];
  }
  void AwaitArrivals(int count) {
    ASSERT_TRUE(group->Eventually([&] { return gate->arrived() == count; }));
  }
  void TearDown() override {
    gate->LetThrough();
    EXPECT_TRUE(group->EventuallyHoldsNothing());
    EXPECT_TRUE(group->Eventually([&] { return Gauge(*a, "queued_bytes") == 0; }));
  }

  std::optional<Group> group;
  std::optional<Gate> gate;
  Worker* a = nullptr;
};
WEFT_RUN_IN_ALL_MEDIA(OverloadTest);

// X20, X21
TEST_P(OverloadTest, AtTheBoundEachFormIsRefusedWhileOtherPeersAndHousekeepingGoOn) {
  Start({.max_queued_calls = 2, .on_overload = "refuse"});
  std::optional<RRef> kept = a->Remote("b", "echo", 1);
  kept->Created().Get();
  const std::vector<Future<Value>> replies = Hold(*a, 2);
  const RRef local = a->Share(2);
  for (const Future<Value>& refused : {a->CallAsync("b", "echo", local), a->ToHereAsync(*kept),
                                       a->Remote("b", "echo", 3).Created()}) {
    ExpectUnsent(refused.Wait(), Code::kResourceExhausted, "\"b\" is overloaded: 2 calls");
  }
  EXPECT_EQ(a->metrics().overloaded, 3);
  // Not even a notice is sent about a refused reference.
  const RRef unmade = a->Remote("b", "echo", 3);
  EXPECT_EQ(a->stats(), WorkerStats({.pending_calls = 2, .forks = 1}));
  EXPECT_EQ(a->Call<int>("c", "echo", 4), 4);
  kept.reset();
  EXPECT_TRUE(group->Eventually([&] { return (*group)[1].stats().owned_rrefs == 0; }));
  AwaitArrivals(2);
  gate->LetThrough();
  WaitAll(replies);
  EXPECT_EQ(a->Call<int>("b", "echo", 5), 5);
}

// X20
TEST_P(OverloadTest, ASenderThatWaitsIsNeverFurtherAheadThanTheBound) {
  Start({.max_queued_calls = 3});
  std::vector<RRef> results;
  results.reserve(60);
  for (int i = 0; i < 60; ++i) {
    results.push_back(a->Remote("b", "echo", i));
    a->CallAsync("b", "echo", i);
    EXPECT_LE(Gauge(*a, "client_calls"), 3);
  }
  for (int i = 0; i < 60; ++i) EXPECT_EQ(a->ToHere<int>(results[i]), i);
  EXPECT_EQ(a->metrics().overloaded, 0);
}

// X20
TEST_P(OverloadTest, HeldCallsLeaveInOrderWithWhatIsLeftOfTheirTime) {
  Start({.max_queued_calls = 1, .blocks_for_room = false});
  group->RegisterEverywhere("left",
                            [](const Request& request) { return request.time_left().count(); });
  const std::vector<Future<Value>> replies = Hold(*a, 3);
  const Future<Value> left = a->WithTimeout(1h).CallAsync("b", "left");
  const TimePoint made = a->Now();
  EXPECT_FALSE(a->WhenSent(replies[0]).valid());
  const Future<Value> last_sent = a->WhenSent(left);
  for (int i = 0; i < 3; ++i) {
    AwaitArrivals(i + 1);
    EXPECT_EQ(Gauge(*a, "held_calls"), 3 - i);
    EXPECT_FALSE(last_sent.ready());
    const Duration waited = a->Now() - made;
    gate->LetThrough(/*for_good=*/false);
    EXPECT_EQ(replies[i].Get(), Value(i));
    if (i == 2) {
      EXPECT_LE(Duration(left.Get().ToInt()), 1h - waited);
    }
  }
  EXPECT_EQ(last_sent.Wait(), absl::OkStatus());
}

// X14, X20
TEST_P(OverloadTest, AHeldCallThatExpiresIsCancelledOrLosesItsPeerDidNotRun) {
  Start({.max_queued_calls = 1, .blocks_for_room = false});
  const Future<Value> sent = a->CallAsync("b", "hold", 0);
  AwaitArrivals(1);
  ExpectUnsent(StatusOf([&] { a->WithTimeout(5ms).Call("b", "hold", a->Share(1)); }),
               Code::kDeadlineExceeded, "is overloaded");
  EXPECT_TRUE(a->CallAsync("b", "hold", a->Share(2)).Cancel());
  EXPECT_EQ(Gauge(*a, "held_calls"), 0);
  EXPECT_TRUE(group->Eventually([&] { return a->stats().owned_rrefs == 0; }));
  const Future<Value> held = a->CallAsync("b", "hold", a->Share(3));
  group->Kill(1);
  ExpectUnsent(held.Wait(), Code::kUnavailable, "cannot reach");
  EXPECT_THAT(sent.Wait(), FailsWith(Code::kUnavailable, "may have run"));
  EXPECT_FALSE(DidNotRun(sent.status()));
  EXPECT_EQ(gate->arrived(), 1);
}

// X17, X20
TEST_P(OverloadTest, ACallThatWasHeldCanStillBeCancelledOnItsCallee) {
  Start({.max_queued_calls = 1, .blocks_for_room = false});
  const auto lingers = std::make_shared<std::atomic<bool>>();
  group->RegisterEverywhere("linger", [lingers](const Request& request) {
    *lingers = true;
    return request.WhenCancelled();
  });
  a->CallAsync("b", "hold", 0);
  const Future<Value> late = a->WithTimeout(0s).CallAsync("b", "linger");
  gate->LetThrough();
  EXPECT_TRUE(group->Eventually([&] { return lingers->load(); }));
  late.Cancel();
  EXPECT_EQ(a->Call<int>("b", "echo", 1), 1);
}

// X20
TEST_P(OverloadTest, ACallThatHasExpiredKeepsItsRoomUntilItIsAnswered) {
  Start({.max_queued_calls = 1, .on_overload = "refuse"});
  // One that expires on the way is answered at once.
  for (Duration timeout = 20ms; gate->arrived() == 0; timeout *= 2) {
    EXPECT_EQ(a->WithTimeout(timeout).CallAsync("b", "hold", 0).Wait().code(),
              Code::kDeadlineExceeded);
    ASSERT_TRUE(group->Eventually(
        [&] { return gate->arrived() == 1 || Gauge(*a, "pending_replies") == 0; }));
  }
  EXPECT_EQ(a->CallAsync("b", "echo", 1).Wait().code(), Code::kResourceExhausted);
}

// X20, X21
TEST_P(OverloadTest, LargeCallsAreBoundedInBytesAndHoldUpNoSmallOne) {
  Start({.max_queued_bytes = 1 << 20, .blocks_for_room = false});
  const Tensor large = Ones({200'000});
  std::vector<Future<Value>> replies;
  replies.reserve(4);
  for (int i = 0; i < 4; ++i) replies.push_back(a->CallAsync("b", "hold", large));
  AwaitArrivals(2);
  EXPECT_EQ(a->Call<int>("b", "echo", 1), 1);
  EXPECT_EQ(Gauge(*a, "held_calls"), 2);
  gate->LetThrough();
  for (const Value& echo : WaitAll(replies)) EXPECT_EQ(Sum(echo.ToTensor()).Item(), 200'000);
  // Nothing is too large ever to go.
  EXPECT_EQ(a->Call<Tensor>("b", "echo", Ones({1 << 20})).numel(), 1 << 20);
}

// X20
TEST_P(OverloadTest, NestedCallsDrawOnAReserveAndThenFailRatherThanDeadlock) {
  Start({.max_queued_calls = 1});
  group->RegisterEverywhere("bounce", [](const Request& request, int times) -> Value {
    return times == 0 ? Value(0) : request.CallAsync(request.caller(), "bounce", times - 1);
  });
  EXPECT_EQ(a->Call<int>("b", "bounce", 7), 0);
  const absl::Status deeper = a->CallAsync("b", "bounce", 8).Wait();
  EXPECT_THAT(deeper, FailsWith(Code::kResourceExhausted, "overloaded"));
  // The outer call did run.
  EXPECT_FALSE(DidNotRun(deeper));
}

// X8, X21
TEST(SaturationTest, WithEveryHandlerBusyAWorkerIsStillHeardAndStillServesReferences) {
  for (const char* transport : {"shm", "tcp"}) {
    Group group({transport}, {.threads = 1}, 2);
    std::atomic<bool> busy{false};
    group.RegisterEverywhere("hog", [&] {
      busy = true;
      busy.wait(true);
    });
    std::optional<RRef> value = group[0].Remote("b", "echo", 7);
    value->Created().Get();
    const Future<Value> hog = group[0].CallAsync("b", "hog");
    ASSERT_TRUE(group.Eventually([&] { return busy.load(); }));
    // A heartbeat, without the wait for one to be due.
    EXPECT_EQ(group[0].CallAsync("b", "weft::liveness.ping").Wait(), absl::OkStatus());
    EXPECT_EQ(group[0].BeginPass().ToHere<int>(*value), 7);
    value.reset();
    EXPECT_TRUE(group.Eventually([&] {
      const auto [metrics, oldest] = group[0].Call<std::tuple<Metrics, Value>>("b", kInspect, 1);
      return metrics.gauges.at("owned_rrefs") + metrics.gauges.at("passes") == 0 &&
             metrics.gauges.at("idle_threads") == 0;
    }));
    busy = false;
    busy.notify_all();
    hog.Get();
  }
}

TEST(QueueOptionsTest, NonsenseIsRefused) {
  WEFT_EXPECT_ERROR(Worker({.max_queued_calls = 0}), kInvalidArgument, "max_queued_calls");
  WEFT_EXPECT_ERROR(Worker({.max_queued_bytes = -1}), kInvalidArgument, "max_queued_bytes");
  WEFT_EXPECT_ERROR(Worker({.on_overload = "drop"}), kInvalidArgument, "wait or refuse");
}

}  // namespace
}  // namespace weft
