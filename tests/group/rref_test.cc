#include <atomic>
#include <random>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// Counts its live instances.
class Counter final : public Object {
 public:
  static constexpr std::string_view kClassName = "Counter";
  std::string_view class_name() const override { return kClassName; }

  explicit Counter(std::shared_ptr<std::atomic<int>> live) : live_(std::move(live)) { ++*live_; }
  ~Counter() override { --*live_; }

  std::atomic<int> count{0};

 private:
  const std::shared_ptr<std::atomic<int>> live_;
};

std::shared_ptr<std::atomic<int>> ServeCounters(Group& group) {
  const auto live = std::make_shared<std::atomic<int>>(0);
  group.RegisterEverywhere("counter", [live] { return MakeRef<Counter>(live); });
  group.RegisterEverywhere("Counter.add(Counter self, int amount=1) -> int",
                           [](Counter& self, int amount) { return self.count += amount; });
  return live;
}

class RRefTest : public GroupTest {
 protected:
  void TearDown() override {
    GroupTest::TearDown();
    EXPECT_EQ(*live, 0);
  }

  const std::shared_ptr<std::atomic<int>> live = ServeCounters(group);
};

// R1, R4, R5
TEST_P(RRefTest, RemoteReturnsBeforeTheValueExists) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  const RRef rref = a.Remote("b", "later");
  EXPECT_EQ(rref.owner(), b.info());
  EXPECT_FALSE(rref.is_owner());
  EXPECT_FALSE(rref.Created().ready());
  EXPECT_NE(rref.id(), c.Remote("b", "echo", 1).id());
  gate.Set(7);
  rref.Created().Get();
  EXPECT_TRUE(rref.confirmed_by_owner());
  EXPECT_EQ(a.ToHere<int>(rref), 7);
  WEFT_EXPECT_ERROR(rref.LocalValue(), kFailedPrecondition, "\"b\"");
}

// R5
TEST_P(RRefTest, ItsCreatorIsConfirmedOnceItHasTheValue) {
  for (int i = 0; i < 200; ++i) {
    const RRef rref = a.Remote("b", "echo", i);
    a.ToHere(rref);
    ASSERT_TRUE(rref.confirmed_by_owner());
  }
}

// R2, R3, R8
TEST_P(RRefTest, TheOwnerGetsTheValueItselfAndOthersACopy) {
  const Tensor tensor = Floats({1});
  const RRef shared = a.Share(tensor);
  EXPECT_EQ(a.stats(), WorkerStats());
  EXPECT_EQ(a.ToHere<Tensor>(shared).identity(), tensor.identity());
  b.Register("peek", [](const Request& request, const RRef& rref) {
    return request.ToHere<Tensor>(rref).Item();
  });
  EXPECT_EQ(a.Call<double>("b", "peek", shared), 1);
  *tensor.data<float>() = 2;
  EXPECT_EQ(a.Call<double>("b", "peek", shared), 2);
  EXPECT_EQ(a.Call<RRef>("b", "echo", shared).LocalValue(), Value(tensor));
  const RRef own = a.Remote("a", "echo", 3);
  EXPECT_TRUE(own.is_owner());
  EXPECT_EQ(own.LocalValue(), Value(3));
  WEFT_EXPECT_ERROR(b.ToHere(shared), kInvalidArgument, "another worker");
}

// R6
TEST_P(RRefTest, EveryHolderSeesAFailedCreation) {
  b.Register("fail", [] { Throw(absl::OutOfRangeError("no luck")); });
  c.Register("fetch", [](const Request& request, const RRef& rref) { request.ToHere(rref); });
  const RRef rref = a.Remote("b", "fail");
  WEFT_EXPECT_ERROR(a.ToHere(rref), kOutOfRange, "no luck");
  WEFT_EXPECT_ERROR(a.Call("c", "fetch", rref), kOutOfRange, "no luck");
  WEFT_EXPECT_ERROR(a.Call(rref, "add"), kOutOfRange, "no luck");
  b.Register("fail_later", [] { return Future<Value>::Failed(absl::OutOfRangeError("none")); });
  WEFT_EXPECT_ERROR(a.ToHere(a.Remote("b", "fail_later")), kOutOfRange, "in fail_later");
}

// R6
TEST_P(RRefTest, AFailureRunsDownALongChainOfReferences) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  RRef last = a.Remote("b", "later");
  for (int i = 0; i < 3000; ++i) last = a.Remote(last, "relu");
  a.Call("b", "echo", 1);
  gate.Fail(absl::OutOfRangeError("no luck"));
  WEFT_EXPECT_ERROR(a.ToHere(last), kOutOfRange, "no luck");
}

// H3
TEST_P(RRefTest, ShutdownFreesValuesWhileTheirOwnerCanStillCall) {
  struct Farewell final : Object {
    explicit Farewell(const Caller& owner) : owner(owner) {}
    ~Farewell() override { owner.CallAsync("c", "hear"); }
    std::string_view class_name() const override { return "Farewell"; }
    const Caller owner;
  };
  std::atomic<bool> heard = false;
  b.Register("farewell", [](const Request& request) { return MakeRef<Farewell>(request); });
  c.Register("hear", [&heard] { heard = true; });
  const RRef held = a.Remote("b", "farewell");
  group.ShutDown();
  EXPECT_TRUE(heard);
}

// R9
TEST_P(RRefTest, MethodsRunOnTheOwner) {
  const RRef counter = a.Remote("b", "counter");
  EXPECT_EQ(a.Call<int>(counter, "add"), 1);
  EXPECT_EQ(a.CallAsync(counter, "add", Kw("amount", 10)).Get(), Value(11));
  EXPECT_EQ(a.ToHere<int>(a.Remote(counter, "add", 100)), 111);
  EXPECT_EQ(a.Call<Tensor>(a.Remote("c", "echo", Floats({1, 2})), "sum").Item(), 3);
  WEFT_EXPECT_ERROR(a.Call(counter, "subtract"), kNotFound, "Counter.subtract");
  WEFT_EXPECT_ERROR(a.ToHere(counter), kInvalidArgument, "Counter cannot travel");
}

// R10
TEST_P(RRefTest, TheTypeIsAskedForOnceAndWithoutTheValue) {
  const RRef counter = a.Remote("b", "counter");
  EXPECT_EQ(a.TypeOf(counter), "Counter");
  EXPECT_EQ(a.TypeOfAsync(a.Share(Floats({1}))).Get(), Value("Tensor"));
  WEFT_EXPECT_ERROR(a.TypeOf(a.Remote("b", "missing")), kNotFound, "\"missing\"");
  a.InjectFaults({{"fetch", {.failed_sends = 1}}});
  EXPECT_EQ(a.TypeOf(counter), "Counter");
}

// R5, R17
TEST_P(RRefTest, AReferenceCanBePrintedButNotSaved) {
  const RRef rref = a.Remote("b", "echo", Floats({1}));
  EXPECT_EQ(Describe(rref), "RRef(" + std::to_string(rref.id()) + " on \"b\")");
  using Weights = std::map<std::string, Tensor>;
  WEFT_EXPECT_ERROR(SerializeSafetensors(Value::Dict({{"w", rref.AsValue()}}).As<Weights>()),
                    kInvalidArgument, "RRef");
}

// R7, R11, R13, R15
TEST_P(RRefTest, TheValueOutlivesAChainOfHoldersThatLetGoAtOnce) {
  const Promise<Value> last_holder = group.NewPromise();
  group.RegisterEverywhere(
      "pass_on", [last_holder](const Request& request, const std::vector<RRef>& boxed, int hops) {
        EXPECT_TRUE(boxed[0].confirmed_by_owner());
        if (hops == 0) {
          last_holder.Set(request.Call(boxed[0], "add"));
        } else {
          request.CallAsync((request.info().rank + 2) % 3, "pass_on", boxed, hops - 1);
        }
      });
  a.CallAsync("c", "pass_on", std::vector{a.Remote("b", "counter")}, 6);
  EXPECT_EQ(last_holder.future().Get(), Value(1));
  EXPECT_TRUE(group.Eventually([&] { return *live == 0; }));
}

// R7, R11
TEST_P(RRefTest, AnRRefInsideAnotherKeepsItsValue) {
  const RRef outer = a.Remote("c", "echo", a.Remote("b", "counter"));
  EXPECT_EQ(a.Call<int>(a.ToHere<RRef>(outer), "add"), 1);
  EXPECT_EQ(a.Call<int>(a.ToHere<RRef>(outer), "add"), 2);
  EXPECT_EQ(*live, 1);
}

// T5, T6, F5
TEST_P(RRefTest, TimeoutsCoverCreationAndFetchApart) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("later", [gate] { return gate.future(); });
  const RRef expired = a.WithTimeout(5ms).Remote("b", "later");
  const RRef patient = a.Remote("b", "later");
  WEFT_EXPECT_ERROR(a.ToHere(expired), kDeadlineExceeded, "creation failed");
  WEFT_EXPECT_ERROR(a.Call("c", "echo", expired), kDeadlineExceeded, "creation failed");
  WEFT_EXPECT_ERROR(a.WithTimeout(5ms).ToHere(patient), kDeadlineExceeded, "ToHere");
  gate.Set(4);
  EXPECT_EQ(a.ToHere<int>(patient), 4);
}

// T6
TEST_P(RRefTest, AMethodCallExpiresAloneAndLeavesTheReferenceIntact) {
  const Promise<Value> gate = group.NewPromise();
  b.Register("Counter.later", [gate](Counter&) { return gate.future(); });
  const RRef counter = a.Remote("b", "counter");
  WEFT_EXPECT_ERROR(a.WithTimeout(5ms).Call(counter, "later"), kDeadlineExceeded, "later", "5ms");
  gate.Set({});
  EXPECT_EQ(a.Call<int>(counter, "add"), 1);
}

// T3, R11
TEST_P(RRefTest, AReferenceInALateReplyIsReleased) {
  const Promise<Value> gate = group.NewPromise();
  const Promise<Value> replied = group.NewPromise();
  const Promise<Value> started = group.NewPromise();
  b.Register("later", [gate, replied, started](const Request& request) {
    started.Set({});
    return gate.future().Then([request, replied](const Future<Value>&) {
      const RRef counter = request.Detached().Remote("c", "counter");
      replied.Follow(counter.Created());
      return counter.AsValue();
    });
  });
  // One that expires on its way is not started.
  while (!started.ready()) {
    WEFT_EXPECT_ERROR(a.WithTimeout(5ms).Call("b", "later"), kDeadlineExceeded, "later");
  }
  gate.Set({});
  replied.future().Get();
  EXPECT_TRUE(group.Eventually([&] { return *live == 0; }));
}

// X10
TEST_P(RRefTest, LosingTheOwnerFailsItsReferences) {
  const RRef counter = a.Remote("b", "counter");
  a.Call(counter, "add");
  Kill(1);
  WEFT_EXPECT_ERROR(a.Call(counter, "add"), kUnavailable, "\"b\"");
  EXPECT_TRUE(group.Eventually([&] { return *live == 0; }));
}

TEST(RRefChain, ALongOneIsFreedWithoutRecursion) {
  const Worker worker = Worker::Join();
  const size_t before = MemoryUsed();
  Value chain = Ones({1 << 16});
  for (int i = 0; i < 200'000; ++i) chain = ToValue(worker.Share(std::move(chain)));
  chain = {};
  EXPECT_EQ(MemoryUsed(), before);
}

WEFT_RUN_IN_ALL_MEDIA(RRefTest);

// Makes, passes on, uses and drops references at random, without waiting for any of it.
void Churn(uint64_t seed) {
  Group group({.seed = seed});
  const auto live = ServeCounters(group);
  std::vector<std::vector<RRef>> held(3);
  group.RegisterEverywhere("keep", [&held](const Request& request, const RRef& rref) {
    held[request.info().rank].push_back(rref);
  });
  std::mt19937_64 random(seed);
  std::vector<Future<Value>> calls;
  for (int move = 0; move < 150; ++move) {
    const int rank = static_cast<int>(random() % 3);
    const int other = static_cast<int>(random() % 3);
    std::vector<RRef>& own = held[rank];
    std::shuffle(own.begin(), own.end(), random);
    switch (own.empty() ? 0 : random() % 6) {
      case 0:
        own.push_back(group[rank].Remote(other, "counter"));
        break;
      case 1:
      case 2:
        calls.push_back(group[rank].CallAsync(other, "keep", own.back()));
        break;
      case 3:
        calls.push_back(group[rank].CallAsync(own.back(), "add"));
        break;
      default:
        own.pop_back();
    }
    group.simulation().RunFor(Duration(random() % 200000));
  }
  // A value that was freed early would be awaited as if not yet made, and time out.
  EXPECT_TRUE(AllOf(calls).Wait().ok());
  for (int rank = 0; rank < 3; ++rank) {
    for (const RRef& rref : held[rank]) EXPECT_GT(group[rank].Call<int>(rref, "add"), 0);
  }
  group.simulation().RunFor(1s);
  held.assign(3, {});
  // Now only deletes are in flight, and these are lost.
  group.CutLinks(static_cast<int>(random() % 3));
  EXPECT_TRUE(group.EventuallyHoldsNothing());
  EXPECT_EQ(*live, 0);
}

// R11, R12, R14, R15, R16
TEST(RRefSimulation, NoOrderOfMessagesFreesEarlyOrLeaks) {
  for (int seed = 1; seed <= 40 * SeedCount() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Churn(seed);
  }
}

// R2
TEST(RRefSimulation, AReferenceThatIsNeverSharedCostsNoMessageAndGoesWithItsLastHandle) {
  Group group({.seed = 1});
  const auto live = std::make_shared<std::atomic<int>>(0);
  const size_t before = group.simulation().messages_sent();
  {
    const RRef local = group[0].Share(MakeRef<Counter>(live));
    EXPECT_EQ(group[0].ToHere(local), local.LocalValue());
    local.Created().Get();
    EXPECT_EQ(*live, 1);
  }
  EXPECT_EQ(*live, 0);
  group.simulation().RunFor(1min);
  EXPECT_EQ(group.simulation().messages_sent(), before);
}

}  // namespace
}  // namespace weft
