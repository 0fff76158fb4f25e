// What needs real threads and sockets.

#include <atomic>
#include <thread>

#include "core/net/socket.h"
#include "core/net/testing.h"
#include "core/worker/plumbing.h"
#include "tests/group/gate.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// A port that nobody else can take.
class Port {
 public:
  int number() const { return ValueOrThrow(net::Address::OfSocket(socket_)).port(); }
  WorkerOptions For(const std::string& name, int rank) const {
    return {.name = name, .rank = rank, .world_size = 2, .store_port = number()};
  }

 private:
  const net::Fd socket_ = ValueOrThrow(net::ReserveLoopbackPort());
};

// Runs both at once, and returns what each threw.
std::pair<absl::Status, absl::Status> Both(const std::function<void()>& first,
                                           const std::function<void()>& second) {
  std::pair<absl::Status, absl::Status> outcomes;
  std::thread other([&] { outcomes.second = StatusOf(second); });
  outcomes.first = StatusOf(first);
  other.join();
  return outcomes;
}

TEST(VersionTest, HasThreeNumbers) {
  EXPECT_THAT(Version(), ::testing::MatchesRegex(R"([0-9]+\.[0-9]+\.[0-9]+)"));
}

// M2, M9
TEST(WorkerTest, AGroupOfOneNeedsNoSettings) {
  Worker worker;
  worker.Register("double", [](int x) { return 2 * x; });
  WEFT_EXPECT_ERROR(worker.Call(0, "double", 1), kFailedPrecondition, "not been started");
  WEFT_EXPECT_ERROR(worker.Register("double", [] {}), kAlreadyExists, "\"double\"");
  WEFT_EXPECT_ERROR(worker.Register("weft::mine", [] {}), kInvalidArgument, "weft::mine");
  worker.Start();
  WEFT_EXPECT_ERROR(worker.Start(), kFailedPrecondition, "only once");
  EXPECT_EQ(worker.Call<int>("worker0", "double", 21), 42);
  worker.Shutdown();
}

// M9, H7
TEST(WorkerTest, GroupsFollowOneAnotherOnOnePortAndLeaveNothingOpen) {
  const Port port;
  const auto member = [&](int rank, int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Worker worker = Worker::Join(port.For(rank == 0 ? "a" : "b", rank));
      EXPECT_EQ(worker.Call<Tensor>(1 - rank, "aten::sum", Ones({100000})).Item(), 100000);
      worker.Shutdown();
    }
  };
  const auto run = [&](int rounds) {
    EXPECT_EQ(Both([&] { member(0, rounds); }, [&] { member(1, rounds); }),
              std::pair(absl::OkStatus(), absl::OkStatus()));
  };
  // libuv and the sanitizers keep a little for the life of the process.
  run(1);
  const ptrdiff_t descriptors = net::OpenDescriptors();
  const ptrdiff_t threads = net::CountEntries("/proc/self/task");
  run(5);
  EXPECT_EQ(net::OpenDescriptors(), descriptors);
  // A thread stays listed for a moment after it has been joined.
  while (net::CountEntries("/proc/self/task") > threads) std::this_thread::yield();
}

// M2
TEST(WorkerTest, JoiningNamesTheMissingRanksAtItsTimeout) {
  const Port port;
  WorkerOptions options = port.For("a", 0);
  options.world_size = 3;
  options.join_timeout = 200ms;
  WEFT_EXPECT_ERROR(Worker::Join(options), kDeadlineExceeded, "\"a\"", "missing ranks: 1, 2");
}

// M10, M11
TEST(WorkerTest, AWorkerSaysWhichTransportAndChannelAPeerUses) {
  const auto chosen = [](const WorkerOptions& options) {
    const Worker worker = Worker::Join(options);
    EXPECT_EQ(worker.ChannelTo(0), "");
    EXPECT_EQ(worker.Call<Tensor>(0, "aten::sum", Ones({1 << 20})).Item(), 1 << 20);
    return worker.TransportTo(0) + " " + worker.ChannelTo(0);
  };
  EXPECT_EQ(chosen({}), "shm basic");
  EXPECT_EQ(chosen({.transports = {"tcp"}, .channels = {"mpt"}}), "tcp mpt");
  WorkerOptions reordered;
  ThrowIfError(reordered.transport_registry.SetPriority("tcp", 1000));
  EXPECT_EQ(chosen(reordered), "tcp basic");
}

TEST(WorkerTest, APortInUseIsNamed) {
  const auto squatter = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  WEFT_EXPECT_ERROR(Worker::Join({.rank = 0, .world_size = 2, .store_port = squatter->port()}),
                    kAlreadyExists, std::to_string(squatter->port()), "in use");
}

// M4
TEST(WorkerTest, TwoMembersCannotShareAName) {
  const auto store = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  const auto join = [&](int rank) {
    Worker::Join({.name = "twin",
                  .rank = rank,
                  .world_size = 2,
                  .store_port = store->port(),
                  .hosts_store = false});
  };
  const auto [first, second] = Both([&] { join(0); }, [&] { join(1); });
  EXPECT_THAT(first, FailsWith(Code::kAlreadyExists, "\"twin\""));
  EXPECT_THAT(second, FailsWith(Code::kAlreadyExists, "\"twin\""));
}

TEST(WorkerTest, AHandlerMayStopOrDestroyItsWorkerButNotWaitForItself) {
  auto worker = std::make_unique<Worker>();
  const Promise<Done> destroyed;
  const Promise<Done> may_destroy;
  worker->Register("shut_down", [&] { worker->Shutdown(); });
  worker->Register("destroy", [&worker, destroyed, may_destroy] {
    may_destroy.future().Get();
    worker.reset();
    destroyed.Set({});
  });
  worker->Start();
  WEFT_EXPECT_ERROR(worker->Call(0, "shut_down"), kFailedPrecondition, "cannot call it");
  const Future<Value> reply = worker->CallAsync(0, "destroy");
  may_destroy.Set({});
  destroyed.future().Get();
  EXPECT_THAT(reply.Wait(), FailsWith(Code::kFailedPrecondition, "not running"));
}

TEST(WorkerTest, TheCallbacksOfAStoppingWorkerMayStopItToo) {
  for (int round = 0; round < 20; ++round) {
    Worker worker({.threads = 1});
    const Promise<Value> never;
    worker.Register("never", [never] { return never.future(); });
    worker.Start();
    std::vector<Future<Done>> callbacks;
    callbacks.reserve(8);
    for (int i = 0; i < 8; ++i) {
      callbacks.push_back(worker.CallAsync(0, "never").Then([&worker](auto&) { worker.Stop(); }));
    }
    worker.Stop();
    EXPECT_TRUE(AllOf(callbacks).Wait().ok());
  }
}

TEST(WorkerTest, StoppingEndsAHandlersWaitForAFunctionOfItsOwnWorker) {
  Worker worker({.call_timeout = 0s});
  const Promise<Done> entered;
  const Promise<Value> never;
  worker.Register("never", [entered, never] {
    entered.Set({});
    return never.future();
  });
  worker.Register("wait",
                  [](const Request& request) { Plumbing::FindFunction(request, "never")({}); });
  worker.Start();
  const Future<Value> reply = worker.CallAsync(0, "wait");
  entered.future().Get();
  worker.Stop();
  EXPECT_THAT(reply.Wait(), FailsWith(Code::kFailedPrecondition, "wait"));
}

TEST(WorkerTest, StoppingEndsAStartThatWaitsForTheStoreOrForMembers) {
  for (const int rank : {0, 1}) {
    const Port port;
    Worker worker(port.For("a", rank));
    // Of two starts, one is refused at once, and the other is then under way.
    const auto start = [&] {
      const absl::Status status = StatusOf([&] { worker.Start(); });
      worker.Stop();
      ThrowIfError(status);
    };
    const auto [first, second] = Both(start, start);
    EXPECT_THAT((std::vector{first.code(), second.code()}),
                ::testing::UnorderedElementsAre(Code::kFailedPrecondition, Code::kCancelled));
  }
}

using ThreadTest = GroupTest;

// C7
TEST_P(ThreadTest, ManyThreadsCallInEveryDirection) {
  std::vector<std::jthread> threads;
  threads.reserve(12);
  for (int thread = 0; thread < 12; ++thread) {
    threads.emplace_back([this, thread] {
      for (int i = 0; i < 200; ++i) {
        const int64_t size = i % 50 == 0 ? 100000 : 4;
        const auto echo = group[thread % 3].Call<Tensor>(i % 3, "echo", Full({size}, thread + i));
        EXPECT_EQ(echo.data<float>()[size - 1], thread + i);
      }
    });
  }
}

// C2
TEST_P(ThreadTest, ManyThreadsWaitForOneReply) {
  constexpr int kThreads = 6;
  const Gate gate(group);
  for (int round = 0; round < 20; ++round) {
    const Future<Value> reply = a.CallAsync("b", "hold", round);
    std::atomic<int> waiting = 0;
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        EXPECT_FALSE(reply.ready());
        ++waiting;
        EXPECT_EQ(reply.Get(), Value(round));
      });
    }
    EXPECT_TRUE(group.Eventually([&] { return waiting == kThreads && gate.arrived() > round; }));
    gate.LetThrough(/*for_good=*/false);
  }
}

// M12
TEST_P(ThreadTest, SeveralThreadsOfEachMemberGatherAndHoldBarriers) {
  std::vector<std::jthread> threads;
  const auto meet = [](const Worker& own, const Worker& other) {
    const std::string name = own.info().name, partner = other.info().name;
    for (int round = 0; round < 30; ++round) {
      EXPECT_EQ(own.AllGather(round, {name, partner}),
                (std::map<std::string, Value>{{name, round}, {partner, round}}));
    }
    for (int round = 0; round < 30; ++round) own.Barrier();
  };
  for (int rank = 0; rank < 3; ++rank) {
    for (const int other : {(rank + 1) % 3, (rank + 2) % 3}) {
      threads.emplace_back(meet, std::cref(group[rank]), std::cref(group[other]));
    }
  }
}

TEST_P(ThreadTest, ScatteringCollectivesHaveFormsThatWait) {
  std::vector<std::jthread> threads(3);
  for (int rank = 0; rank < 3; ++rank) {
    threads[rank] = std::jthread([this, rank] {
      const Team everyone(group[rank]);
      const Tensor own = Arange(0, 3) + 10 * rank;
      EXPECT_EQ(everyone.ReduceScatter(own).Item(), 30 + 3 * rank);
      EXPECT_EQ(everyone.ReduceScatter(own, ReduceOp::kMax).Item(), 20 + rank);
      EXPECT_THAT(everyone.AllToAll(own).ToVector<int64_t>(),
                  ElementsAre(rank, 10 + rank, 20 + rank));
    });
  }
}

// O2
TEST_P(ThreadTest, AllOwnersAreInTheirStepsAtOnce) {
  const auto arrived = std::make_shared<std::atomic<int>>(0);
  const Promise<Done> all_arrived;
  group.RegisterEverywhere("weight", [] { return RequireGrad(Ones({1})); });
  group.RegisterEverywhere("optimizer::meet", [arrived, all_arrived](absl::Span<Value>) {
    if (++*arrived == 3) all_arrived.Set({});
    all_arrived.future().Get(30s);
  });
  const std::vector weights = {a.Remote("a", "weight"), a.Remote("b", "weight"),
                               a.Remote("c", "weight")};
  const DistOptimizer optimizer(a, {"meet", {}}, weights);
  const Pass pass = a.BeginPass();
  for (const RRef& weight : weights) pass.Backward(Sum(pass.ToHere<Tensor>(weight)));
  optimizer.Step(pass);
  EXPECT_EQ(*arrived, 3);
}

// A6, O6
TEST_P(ThreadTest, ConcurrentTrainersLoseNoUpdate) {
  const Tensor weight = RequireGrad(Zeros({5000}));
  b.Register("weight", [weight](const Request& request) { return request.Share(weight); });
  // Made once, so that no forward reads the weight while the other trainer's step writes it.
  b.Register("total", [total = Sum(weight)] { return total; });
  const auto train = [](Worker& worker) {
    const DistOptimizer optimizer(worker, Sgd{.lr = 1}, {worker.Call<RRef>("b", "weight")});
    for (int step = 0; step < 100; ++step) {
      const Pass pass = worker.BeginPass();
      pass.Backward(pass.Call<Tensor>("b", "total"), /*retain_graph=*/true);
      optimizer.Step(pass);
    }
  };
  EXPECT_EQ(Both([&] { train(a); }, [&] { train(c); }),
            std::pair(absl::OkStatus(), absl::OkStatus()));
  EXPECT_EQ(weight.ToVector<float>(), std::vector<float>(5000, -200));
}

// H6
TEST_P(ThreadTest, StoppingRacesWithCallsAndFailsThem) {
  std::atomic<int> answered = 0;
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&, thread] {
      const Tensor payload = Ones({thread < 2 ? 100000 : 4});
      while (group[thread % 2].CallAsync(1 - thread % 2, "echo", payload).Wait().ok()) ++answered;
    });
  }
  EXPECT_TRUE(group.Eventually([&] { return answered > 200; }));
  Kill(0);
}

INSTANTIATE_TEST_SUITE_P(, ThreadTest, ::testing::Values(Medium{"shm"}, Medium{"tcp"}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft
