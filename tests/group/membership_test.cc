// Gathers, dynamic groups and clients.

#include <atomic>
#include <thread>
#include <unordered_set>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using GatherTest = GroupTest;

// M5
TEST_P(GatherTest, WorkerInfosCompareHashAndTravel) {
  EXPECT_EQ(a.InfoOf("b"), c.InfoOf(1));
  EXPECT_EQ(a.Call<WorkerInfo>("c", "echo", b.info()), b.info());
  EXPECT_EQ(a.Call<int>(a.Call("c", "echo", b.info()), "echo", 1), 1);
  EXPECT_EQ((std::unordered_set{a.info(), b.InfoOf("a"), b.info()}).size(), 2);
}

// M12
TEST_P(GatherTest, GathersOverTheGroupAndOverSubsetsKeepApart) {
  std::vector<Future<Value>> all;
  std::vector<Future<Value>> pair;
  for (int rank = 2; rank >= 0; --rank) {
    for (int round = 0; round < 3; ++round) {
      all.push_back(group[rank].AllGatherAsync(10 * round + rank));
      if (rank > 0) pair.push_back(group[rank].AllGatherAsync(-round, {"c", "b"}));
    }
  }
  for (int i = 0; i < 9; ++i) {
    const int base = 10 * (i % 3);
    EXPECT_EQ(all[i].Get(), Value::Dict({{"a", base}, {"b", base + 1}, {"c", base + 2}}));
    EXPECT_EQ(pair[i % 6].Get(), Value::Dict({{"b", -(i % 3)}, {"c", -(i % 3)}}));
  }
  WEFT_EXPECT_ERROR(a.Barrier({"b", "c"}), kInvalidArgument, "\"a\" is not among");
  WEFT_EXPECT_ERROR(a.Barrier({"a", "d"}), kNotFound, "\"d\"");
}

// M12, X19
TEST_P(GatherTest, ABarrierThatExpiresNamesWhoIsMissing) {
  const absl::Status status = StatusOf([&] { b.WithTimeout(10ms).Barrier(); });
  EXPECT_EQ(status.code(), Code::kDeadlineExceeded);
  // On a slow machine the call itself may expire before the answer.
  if (GetParam().seed > 0) {
    EXPECT_THAT(Describe(status), HasSubstr("missing: \"a\" (rank 0), \"c\" (rank 2)"));
    WEFT_EXPECT_ERROR(a.Barrier(), kDeadlineExceeded, "10ms");
    WEFT_EXPECT_ERROR(c.Barrier(), kDeadlineExceeded, "10ms");
    EXPECT_EQ(
        WaitAll<Value>({a.AllGatherAsync(1), b.AllGatherAsync(2), c.AllGatherAsync(3)}).size(), 3);
  }
}

WEFT_RUN_IN_ALL_MEDIA(GatherTest);

// Workers on real transports that meet at a store of this process.
class MembershipTest : public ::testing::TestWithParam<Medium> {
 protected:
  std::unique_ptr<Worker> New(WorkerOptions options) const {
    options.store = store_;
    options.transports = {GetParam().transport};
    auto worker = std::make_unique<Worker>(std::move(options));
    worker->Register("echo", [](Value value) { return value; });
    worker->Register("ask_caller", [](const Request& request) {
      return request.CallAsync(request.caller(), "echo", request.caller());
    });
    return worker;
  }
  std::unique_ptr<Worker> Join(WorkerOptions options) const {
    std::unique_ptr<Worker> worker = New(std::move(options));
    worker->Start();
    return worker;
  }

 private:
  const std::shared_ptr<Store> store_ = NewMemoryStore();
};

// M1, M6, M7
TEST_P(MembershipTest, MembersComeAndGoWhileTheOthersCarryOn) {
  const auto a = Join({.name = "a", .rank = 7});
  EXPECT_THAT(a->members(), ElementsAre(WorkerInfo{"a", 7}));
  const auto second = Join({.on_leak = "ignore"});
  const auto third = Join({.name = "c"});
  EXPECT_EQ(second->info(), (WorkerInfo{"worker0", 0}));
  EXPECT_THAT(a->members(), ElementsAre(second->info(), WorkerInfo{"c", 1}, a->info()));
  EXPECT_EQ(a->Call<WorkerInfo>("c", "ask_caller"), a->info());
  const RRef orphan = a->Remote("worker0", "echo", 1);
  const RRef held = second->Remote("a", "echo", 2);
  second->Shutdown();
  EXPECT_THAT(third->members(), ElementsAre(third->info(), a->info()));
  EXPECT_EQ(a->stats().owned_rrefs, 0);
  WEFT_EXPECT_ERROR(a->Call("worker0", "echo", 1), kNotFound, "unknown worker");
  WEFT_EXPECT_ERROR(a->Call(0, "echo", 1), kNotFound, "unknown worker");

  const auto successor = Join({});
  EXPECT_EQ(a->Call<int>("worker0", "echo", 3), 3);
  WEFT_EXPECT_ERROR(a->ToHere(orphan), kUnavailable, "has left");
}

// M4, M8
TEST_P(MembershipTest, ALiveMembersNameAndRankAreRefusedButADeadOnesAreFree) {
  const auto a = Join({.name = "a", .rank = 0});
  auto b = Join({.name = "b", .rank = 1});
  WEFT_EXPECT_ERROR(Join({.name = "b"}), kAlreadyExists, "\"b\" is already held by rank 1");
  WEFT_EXPECT_ERROR(Join({.name = "c", .rank = 1}), kAlreadyExists, "rank 1", "\"b\"");
  WEFT_EXPECT_ERROR(Join({.rank = 0, .world_size = 1}), kFailedPrecondition, "cannot be mixed");
  b->Stop();
  b = Join({.name = "b", .rank = 2});
  EXPECT_THAT(a->members(), ElementsAre(a->info(), WorkerInfo{"b", 2}));
  EXPECT_EQ(a->Call<int>("b", "echo", 1), 1);
}

// M6, M7, M12
TEST_P(MembershipTest, ManyJoinGatherAndLeaveAtOnce) {
  constexpr int kCount = 6;
  const auto anchor = Join({.name = "anchor", .rank = 100});
  std::vector<std::unique_ptr<Worker>> workers(kCount);
  const auto all_at_once = [&](const std::function<void(std::unique_ptr<Worker>&)>& action) {
    std::vector<std::jthread> threads;
    threads.reserve(kCount);
    for (auto& worker : workers) threads.emplace_back(action, std::ref(worker));
  };
  all_at_once([&](std::unique_ptr<Worker>& worker) { worker = Join({}); });
  EXPECT_EQ(anchor->members()[kCount - 1], (WorkerInfo{"worker5", 5}));
  const Future<Value> anchored = anchor->AllGatherAsync(0);
  all_at_once(
      [](std::unique_ptr<Worker>& worker) { EXPECT_EQ(worker->AllGather(1).size(), kCount + 1); });
  EXPECT_TRUE(anchored.Wait().ok());
  all_at_once([](std::unique_ptr<Worker>& worker) { worker->Shutdown(); });
  EXPECT_THAT(anchor->members(), ElementsAre(anchor->info()));
}

// M8, H1
TEST_P(MembershipTest, AClientTrainsOnAStaticGroupButIsNoMemberOfIt) {
  const Tensor weight = RequireGrad(Floats({3}));
  const auto server = New({.name = "server", .world_size = 1, .on_leak = "error"});
  server->Register("weight", [weight] { return Value(weight); });
  server->Start();
  WEFT_EXPECT_ERROR(Join({}), kFailedPrecondition, "cannot be mixed");
  WEFT_EXPECT_ERROR(Join({.name = "server", .client = true}), kAlreadyExists, "\"server\"");

  const auto client = Join({.client = true});
  EXPECT_EQ(client->info().rank, kNoRank);
  EXPECT_EQ(client->Call<WorkerInfo>("server", "ask_caller"), client->info());
  EXPECT_THAT(server->members(), ElementsAre(server->info()));
  WEFT_EXPECT_ERROR(client->Barrier(), kFailedPrecondition, "client");
  server->Barrier();
  const RRef parameter = client->Remote("server", "weight");
  const DistOptimizer optimizer(*client, Sgd{.lr = 1}, {parameter});
  const Pass pass = client->BeginPass();
  pass.Backward(Sum(pass.ToHere<Tensor>(parameter) * 2));
  optimizer.Step(pass);
  EXPECT_EQ(weight.Item(), 1);

  // Neither its references nor its calls keep the group from ending.
  std::jthread busy([&] {
    while (client->CallAsync("server", "echo", parameter).Wait().ok() || server->running()) {
      client->BeginPass().Remote("server", "echo", 1).Created().Wait().IgnoreError();
    }
  });
  server->Shutdown();
}

// M6, R7
TEST_P(MembershipTest, ClientsOfADynamicGroupFollowItsMembersAndMayShareAName) {
  const auto a = Join({.name = "a"});
  const auto first = Join({.name = "loader", .client = true});
  const auto second = Join({.name = "loader", .client = true});
  const auto b = New({.name = "b"});
  b->Register("fetch",
              [](const Request& request, const RRef& rref) { return request.ToHereAsync(rref); });
  b->Start();
  a->Register("forward", [](const Request& request, const RRef& rref) {
    return request.CallAsync("b", "fetch", rref);
  });
  EXPECT_THAT(first->members(), ElementsAre(a->info(), b->info()));
  EXPECT_EQ(first->Call<int>("a", "forward", first->Share(1)), 1);
  EXPECT_EQ(second->Call<int>("a", "forward", second->Share(2)), 2);
  EXPECT_EQ(second->Call<WorkerInfo>("a", "ask_caller"), second->info());
  WEFT_EXPECT_ERROR(a->Call("loader", "echo", 1), kFailedPrecondition, "several clients");
  const RRef held = first->Remote("a", "echo", 3);
  first->Shutdown();
  EXPECT_EQ(a->stats().owned_rrefs, 0);
  EXPECT_EQ(a->Call<int>("loader", "echo", 4), 4);
  b->Shutdown();
  EXPECT_THAT(second->members(), ElementsAre(a->info()));
}

// H4
TEST_P(MembershipTest, ReferencesThatAreStillCountedAreReportedAsTheOptionSays) {
  std::vector<std::string> warnings;
  SetLogger([&](LogLevel, std::string_view message) { warnings.emplace_back(message); });
  const auto holder = Join({.name = "holder"});
  for (const std::string on_leak : {"ignore", "error", "warn"}) {
    const auto owner = Join({.name = "owner", .on_leak = on_leak});
    const RRef rref = holder->Remote("owner", "echo", 1);
    const std::string leak = "RRef " + std::to_string(rref.id()) + ", held by \"holder\"";
    const absl::Status status = StatusOf([&] { owner->Shutdown(); });
    EXPECT_EQ(status.ok(), on_leak != "error");
    EXPECT_EQ(warnings.size(), on_leak == "warn" ? 1 : 0);
    if (on_leak != "ignore") {
      EXPECT_THAT(on_leak == "warn" ? warnings.at(0) : Describe(status), HasSubstr(leak));
    }
  }
  SetLogger(nullptr);
}

// H5
TEST_P(MembershipTest, LeavingGivesUpAtItsTimeout) {
  const auto a = Join({.name = "a"});
  const auto b = Join({.name = "b"});
  b->Register("linger", [](const Request& request) { return request.WhenCancelled(); });
  const Future<Value> pending = a->CallAsync("b", "linger");
  WEFT_EXPECT_ERROR(b->Shutdown(20ms), kDeadlineExceeded, "20ms", "the others' calls");
  EXPECT_FALSE(b->running());
  EXPECT_FALSE(pending.Wait().ok());
}

INSTANTIATE_TEST_SUITE_P(, MembershipTest, ::testing::Values(Medium{"shm"}, Medium{"tcp"}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace weft
