// Workers and stores that are restarted.

#include <deque>
#include <future>
#include <thread>

#include "core/net/socket.h"
#include "core/rpc/rendezvous.h"
#include "core/worker/plumbing.h"
#include "tests/group/gate.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Kind = GroupEvent::Kind;

// Real workers named a, b and c. Rank 0 hosts their store, unless a test starts one.
class RestartTest : public ::testing::TestWithParam<Medium> {
 protected:
  std::unique_ptr<Worker> New(WorkerOptions options) const {
    options.store_port = port_;
    if (server) options.hosts_store = false;
    options.transports = {GetParam().transport};
    auto worker = std::make_unique<Worker>(std::move(options));
    worker->Register("echo", [](Value value) { return value; });
    worker->Register("fetch", [](const Request& request, const RRef& rref) {
      return request.ToHereAsync(rref);
    });
    return worker;
  }
  std::unique_ptr<Worker> Join(WorkerOptions options) const {
    std::unique_ptr<Worker> worker = New(std::move(options));
    worker->Start();
    return worker;
  }

  // Ends these members of the static group, all before any is started again.
  void Restart(const std::vector<int>& ranks) {
    for (const int rank : ranks) workers[rank].reset();
    Each(ranks, [this](int rank) {
      workers[rank] = Join({.name = {static_cast<char>('a' + rank)},
                            .rank = rank,
                            .world_size = 3,
                            .on_leak = "error"});
    });
  }
  void StartStore() {
    server.reset();
    server = ValueOrThrow(StoreServer::Start("127.0.0.1", port_));
  }

  void ExpectWholeGroup() {
    Each({0, 1, 2}, [this](int rank) {
      Worker& worker = *workers[rank];
      for (int other = 0; other < 3; ++other) {
        EXPECT_EQ(worker.Call<int>((other + 1) % 3, "fetch", worker.Remote(other, "echo", 1)), 1);
      }
      EXPECT_EQ(Team(worker).AllReduce(Ones({1})).Item(), 3);
    });
  }
  void ShutDown() {
    Each({0, 1, 2}, [this](int rank) { workers[rank]->Shutdown(); });
  }

  // Only ends a wait that would otherwise hang.
  static bool Eventually(const std::function<bool()>& condition) {
    const TimePoint deadline = std::chrono::steady_clock::now() + 30s;
    while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    return condition();
  }

  std::unique_ptr<StoreServer> server;
  std::array<std::unique_ptr<Worker>, 3> workers;

 private:
  static void Each(const std::vector<int>& ranks, const std::function<void(int)>& action) {
    std::vector<std::future<void>> all;
    all.reserve(ranks.size());
    for (const int rank : ranks) all.push_back(std::async(std::launch::async, action, rank));
    for (std::future<void>& each : all) each.get();
  }

  const net::Fd reserved_ = ValueOrThrow(net::ReserveLoopbackPort());
  const int port_ = ValueOrThrow(net::Address::OfSocket(reserved_)).port();
};

// X11, X15
TEST_P(RestartTest, ASuccessorTakesItsPlaceInAStaticGroupButNoneOfItsReferences) {
  Restart({0, 1, 2});
  ExpectWholeGroup();
  const Worker& a = *workers[0];
  for (int life = 0; life < 2; ++life) {
    const RRef stale = a.Remote("b", "echo", 1);
    stale.Created().Get();
    Restart({1});
    WEFT_EXPECT_ERROR(a.ToHere(stale), kUnavailable, "the RRef's owner");
    WEFT_EXPECT_ERROR(a.Call("b", "fetch", stale), kUnavailable, "the RRef's owner");
    const GroupEvent death = a.NextGroupEvent(int64_t{2} * life);
    EXPECT_EQ(death.kind, Kind::kDied);
    EXPECT_EQ(a.NextGroupEvent(death.number).kind, Kind::kJoined);
    ExpectWholeGroup();
  }
  ShutDown();
}

// X11
TEST_P(RestartTest, ASuccessorTakesNoPartInThePassesOfItsEarlierLife) {
  Restart({0, 1, 2});
  const Worker& c = *workers[2];
  const Tensor x = RequireGrad(Ones({1}));
  const Pass through_b = workers[0]->BeginPass();
  const Tensor loss = Sum(through_b.Call<Tensor>("b", "echo", x));
  const Pass of_b = workers[1]->BeginPass();
  of_b.Call("c", "echo", 1);
  EXPECT_EQ(c.stats().passes, 1);
  Restart({1});
  WEFT_EXPECT_ERROR(through_b.Backward(loss), kUnavailable, "\"b\"");
  EXPECT_FALSE(through_b.Gradient(x).defined());
  EXPECT_TRUE(Eventually([&] { return c.stats().passes == 0; }));
  WEFT_EXPECT_ERROR(c.InPass(of_b.id()), kNotFound, std::to_string(of_b.id()));
}

// X11
TEST_P(RestartTest, AnyOfAStaticGroupMayBeRestartedTogetherWithOrWithoutItsStore) {
  Restart({0, 1, 2});
  for (const std::vector<int>& ranks : {std::vector{0}, {1, 2}, {0, 2}, {1}, {0, 1}}) {
    SCOPED_TRACE(::testing::PrintToString(ranks));
    Restart(ranks);
    ExpectWholeGroup();
  }
  ShutDown();
}

// X11
TEST_P(RestartTest, AGroupThatWasKilledStartsAgainAtAStoreThatOutlivedIt) {
  StartStore();
  Restart({0, 1, 2});
  Restart({0, 1, 2});
  ExpectWholeGroup();
  ShutDown();
}

// X11
TEST_P(RestartTest, ASuccessorThatWaitsForAnotherRegistersAgainToo) {
  StartStore();
  Restart({0, 1, 2});
  workers[2].reset();
  std::future<void> waiting = std::async(std::launch::async, [this] { Restart({1}); });
  for (GroupEvent event; event.member.name != "b" || event.kind != Kind::kJoined;) {
    event = workers[0]->NextGroupEvent(event.number);
  }
  StartStore();
  Restart({2});
  waiting.get();
  ExpectWholeGroup();
}

// M4, X11
TEST_P(RestartTest, ASuccessorNeedsADeadMembersNameAndAWholeGroup) {
  Restart({0, 1, 2});
  WorkerOptions options{.name = "b", .rank = 1, .world_size = 3};
  WEFT_EXPECT_ERROR(Join(options), kAlreadyExists, "rank 1 is already held by worker \"b\"");
  ExpectWholeGroup();
  workers[1].reset();
  workers[2].reset();
  options.name = "stranger";
  WEFT_EXPECT_ERROR(Join(options), kAlreadyExists, "belongs to worker \"b\", which has died");
  options.name = "b";
  options.join_timeout = 2s;
  WEFT_EXPECT_ERROR(Join(options), kUnavailable, "nobody has succeeded \"c\"");
}

// X11, X15
TEST_P(RestartTest, AClientOfAStaticGroupFindsASuccessor) {
  Restart({0, 1, 2});
  const auto client = Join({.client = true});
  int64_t seen = 0;
  for (const int rank : {1, 0}) {
    Restart({rank});
    EXPECT_EQ(client->NextGroupEvent(seen++).kind, Kind::kDied);
    EXPECT_EQ(client->NextGroupEvent(seen++).kind, Kind::kJoined);
    EXPECT_EQ(client->Call<int>(rank, "echo", 1), 1);
  }
}

// X11, X15
TEST_P(RestartTest, ADynamicGroupWorksWithoutItsStoreAndRegistersAgain) {
  const auto b = New({.name = "b", .rank = 1});
  auto a = Join({.name = "a", .rank = 0});
  b->Start();
  const auto c = Join({.name = "c", .rank = 2});
  a.reset();
  EXPECT_EQ(b->Call<int>("c", "echo", 1), 1);
  a = Join({.name = "a", .rank = 0});
  EXPECT_TRUE(Eventually([&] { return a->members().size() == 3; }));
  EXPECT_EQ(c->NextGroupEvent(0).kind, Kind::kDied);
  EXPECT_EQ(c->NextGroupEvent(1).kind, Kind::kJoined);
  EXPECT_EQ(c->Call<int>("a", "echo", 1), 1);
  const auto late = Join({});
  EXPECT_THAT(late->members(), ElementsAre(a->info(), b->info(), c->info(), late->info()));
  EXPECT_TRUE(c->store()->Set("key", "value").ok());
  late->Shutdown();
  EXPECT_EQ(c->NextGroupEvent(3).kind, Kind::kLeft);
}

// Simulated hosts and their store. Each worker starts on the next host.
struct Cluster {
  Cluster() {
    SetLogger([](LogLevel, std::string_view) {});
  }
  ~Cluster() {
    for (Worker& worker : workers) worker.Stop();
    simulation->Clear();
    SetLogger(nullptr);
  }

  Worker& Start(WorkerOptions options) {
    options.store = store;
    Worker& worker = workers.emplace_back(std::move(options));
    Plumbing::StartIn(worker, {clock, simulation, hosts[workers.size() - 1]});
    return worker;
  }

  const Ref<Simulation> simulation = MakeRef<Simulation>(1);
  const std::shared_ptr<Clock> clock = simulation->AsClock();
  const std::shared_ptr<Store> store = NewMemoryStore();
  const std::array<std::shared_ptr<Network>, 4> hosts = {
      simulation->AddHost(), simulation->AddHost(), simulation->AddHost(), simulation->AddHost()};
  std::deque<Worker> workers;
};

// M4, X11
TEST(RestartSimulation, ANewcomerThatAloneCannotHearAMemberLeavesItsPlaceAsItWas) {
  for (const std::optional<int> size : {std::optional(2), std::optional<int>()}) {
    Cluster cluster;
    Simulation& simulation = *cluster.simulation;
    const WorkerOptions b{.name = "b", .rank = 1, .world_size = size};
    // Founders wait for each other, which one thread cannot do. So both start as successors.
    if (size) {
      ThrowIfError(rpc::RestoreStaticMember(*WithPrefix("weft/group", cluster.store),
                                            {"b", "nowhere", 1}, *size));
      simulation.RunAt(simulation.Now() + 1s, [&] { cluster.Start(b); });
    }
    cluster.Start({.name = "a", .rank = 0, .world_size = size});
    if (!size) cluster.Start(b);
    simulation.Partition(*cluster.hosts[1], *cluster.hosts[2]);
    WEFT_EXPECT_ERROR(cluster.Start(b), kAlreadyExists, "\"b\"");
    simulation.Crash(*cluster.hosts[2]);
    EXPECT_EQ(cluster.Start({.client = true}).Call<Tensor>("b", "aten::neg", Ones({1})).Item(), -1);
  }
}

// X11
TEST(RestartSimulation, TheMessagesOfAnEarlierLifeRunNothing) {
  Cluster cluster;
  Simulation& simulation = *cluster.simulation;
  int runs = 0;
  cluster.Start({.name = "a"}).Register("count", [&runs] { return ++runs; });
  const Worker& earlier =
      cluster.Start({.name = "b", .rank = 1, .call_timeout = 0s, .heartbeat_timeout = 0s});
  EXPECT_EQ(earlier.Call<int>("a", "count"), 1);
  for (const int other : {0, 2}) simulation.Partition(*cluster.hosts[1], *cluster.hosts[other]);
  const Future<Value> held_back = earlier.CallAsync("a", "count");
  simulation.RunFor(1min);
  const Worker& successor = cluster.Start({.name = "b", .rank = 1});
  simulation.Heal(*cluster.hosts[1], *cluster.hosts[0]);
  EXPECT_EQ(held_back.Wait().code(), Code::kUnavailable);
  EXPECT_FALSE(StatusOf([&] { earlier.Call("a", "count"); }).ok());
  EXPECT_EQ(successor.Call<int>("a", "count"), 2);
}

INSTANTIATE_TEST_SUITE_P(, RestartTest, ::testing::Values(Medium{"shm"}, Medium{"tcp"}),
                         ::testing::PrintToStringParamName());

TEST(LeavingTest, AMemberFinishesItsCallsThoughItsLeaderHasGoneMeanwhile) {
  Group group({"tcp"});
  const Gate gate(group);
  const Future<Value> reply = group[2].CallAsync("b", "hold", 7);
  ASSERT_TRUE(group.Eventually([&] { return gate.arrived() == 1; }));
  const std::jthread serving([&] { EXPECT_FALSE(StatusOf([&] { group[1].Shutdown(); }).ok()); });
  const std::jthread leaving([&] { group[1].Leave(); });
  EXPECT_EQ(group[2].NextGroupEvent().kind, GroupEvent::Kind::kLeft);
  WEFT_EXPECT_ERROR(group[2].Call("b", "echo", 1), kUnavailable, "has left", "did not run");
  group[0].Stop();
  EXPECT_EQ(group[1].NextGroupEvent().kind, GroupEvent::Kind::kDied);
  gate.LetThrough();
  EXPECT_EQ(reply.Get(), Value(7));
}

}  // namespace
}  // namespace weft
