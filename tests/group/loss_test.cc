// Workers that die or are cut off, and links that break.

#include <random>

#include "tests/group/group.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using Kind = GroupEvent::Kind;

// Has each worker serve "keep", which puts its argument in that worker's pocket, and "pass_on".
using Pockets = std::shared_ptr<std::vector<Value>>;
Pockets ServePockets(Group& group) {
  auto pockets = std::make_shared<std::vector<Value>>(group.size());
  group.RegisterEverywhere("keep", [pockets](const Request& request, Value value) {
    (*pockets)[request.info().rank] = std::move(value);
  });
  group.RegisterEverywhere("pass_on", [](const Request& request, int callee, const Value& value) {
    return request.CallAsync(callee, "keep", value);
  });
  return pockets;
}

void ServeLinger(Group& group) {
  group.RegisterEverywhere("linger",
                           [](const Request& request) { return request.WhenCancelled(); });
}

using LossTest = GroupTest;

// X9
TEST_P(LossTest, WhatADeadWorkerHeldIsFreedButNotWhatItPassedOn) {
  const Pockets pockets = ServePockets(group);
  const RRef dropped = b.Remote("a", "echo", 1);
  dropped.Created().Get();
  const RRef passed_on = b.Remote("a", "echo", 2);
  b.Call("c", "keep", passed_on);
  passed_on.Created().Get();
  Kill(1);
  EXPECT_TRUE(group.Eventually([&] { return a.stats().owned_rrefs == 1; }));
  EXPECT_EQ(c.ToHere<int>(RRef((*pockets)[2])), 2);
  pockets->clear();
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

// X9
TEST_P(LossTest, APassEndsWithItsOriginButOutlivesAWorkerInTheMiddle) {
  ServePockets(group);
  const Pass of_the_dead = b.BeginPass();
  of_the_dead.Call("a", "pass_on", 2, 1);
  {
    const Pass pass = a.BeginPass();
    pass.Call("b", "pass_on", 2, 1);
    EXPECT_EQ(c.stats().passes, 2);
    Kill(1);
    EXPECT_TRUE(group.Eventually([&] { return c.stats().passes == 1; }));
    EXPECT_EQ(c.InPass(pass.id()).pass_id(), pass.id());
  }
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

// X10, X15
TEST_P(LossTest, ADeathIsOneEventEvenForAStrangerAndFailsTheDeadsReferencesAtOnce) {
  const RRef orphan = a.Remote("b", "echo", 1);
  orphan.Created().Get();
  Kill(1);
  for (const Worker* survivor : {&a, &c}) {
    const GroupEvent event = survivor->NextGroupEvent();
    EXPECT_EQ(event.kind, Kind::kDied);
    EXPECT_EQ(event.member, (WorkerInfo{"b", 1}));
    WEFT_EXPECT_ERROR(survivor->Call("b", "echo", 1), kUnavailable, "it has exited", "did not run");
    WEFT_EXPECT_ERROR(survivor->WithTimeout(1ms).NextGroupEvent(event.number), kDeadlineExceeded,
                      "1ms");
  }
  const Future<Value> fetched = a.ToHereAsync(orphan);
  ASSERT_TRUE(fetched.ready());
  EXPECT_THAT(fetched.status(), FailsWith(Code::kUnavailable, "\"b\", the RRef's owner"));
  const Future<Value> next = a.NextGroupEventAsync(1);
  a.Stop();
  EXPECT_THAT(next.Wait(), FailsWith(Code::kFailedPrecondition, "shut down"));
}

// X15
TEST_P(LossTest, AGroupsShutdownIsNoDeath) {
  const std::vector events = {a.NextGroupEventAsync(), b.NextGroupEventAsync(),
                              c.NextGroupEventAsync()};
  EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  for (const Future<Value>& event : events) {
    EXPECT_EQ(event.Wait().code(), Code::kFailedPrecondition);
  }
}

WEFT_RUN_IN_ALL_MEDIA(LossTest);

// Runs `scenario` on a new simulated group for each of many seeds.
void ForSeeds(int count, const std::function<void(Group&, std::mt19937&)>& scenario,
              const WorkerOptions& options = {}) {
  SetLogger([](LogLevel, std::string_view) {});
  for (int seed = 1; seed <= count * SeedCount() && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Group group({.seed = static_cast<uint64_t>(seed)}, options);
    std::mt19937 random(seed);
    scenario(group, random);
  }
  SetLogger(nullptr);
}

void RunForUpTo(Group& group, std::mt19937& random, Duration longest) {
  group.simulation().RunFor(longest * (random() % 1000) / 1000);
}

// X8, X14
TEST(LossSimulation, ASilentPeerFailsEvenAWaitWithNoTimeoutAndIsDeadOnlyToThoseWhoCannotHearIt) {
  const auto scenario = [](Group& group, std::mt19937& random) {
    ServeLinger(group);
    const Future<Value> wait = group[0].WithTimeout(0s).CallAsync("b", "linger");
    group[1].Remote("a", "echo", 1);
    EXPECT_FALSE(wait.ReadyWithin(5min)) << "it is only busy";
    RunForUpTo(group, random, 10s);
    group.Partition(0, 1);
    EXPECT_FALSE(wait.ReadyWithin(12s - 100ms));
    ASSERT_TRUE(wait.ReadyWithin(8s + 200ms));
    EXPECT_THAT(wait.status(), FailsWith(Code::kUnavailable, "\"b\"", "heartbeat_timeout of 20s",
                                         "linger may have run"));
    group.Heal(0, 1);
    WEFT_EXPECT_ERROR(group[0].Call("b", "echo", 1), kUnavailable, "echo did not run");
    EXPECT_EQ(group[2].Call<int>("a", "echo", 1) + group[2].Call<int>("b", "echo", 1), 2);
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  };
  ForSeeds(4, scenario, {.heartbeat_timeout = 20s});
}

// X8, X12
TEST(LossSimulation, AShortPartitionFailsNothing) {
  ForSeeds(4, [](Group& group, std::mt19937& random) {
    group[0].Call("b", "echo", 1);
    RunForUpTo(group, random, 10s);
    group.Partition(0, 1);
    const std::vector calls = {group[0].CallAsync("b", "echo", 1),
                               group[1].CallAsync("a", "echo", 1)};
    group.simulation().RunFor(5500ms);
    group.Heal(0, 1);
    EXPECT_TRUE(AllOf(calls).Wait().ok());
    EXPECT_FALSE(group[0].NextGroupEventAsync().ReadyWithin(1min));
  });
}

// X12
TEST(LossSimulation, ALinkThatStallsWithoutAWordIsReplaced) {
  ForSeeds(4, [](Group& group, std::mt19937& random) {
    group[0].Call("b", "echo", 1);
    group[1].Call("a", "echo", 1);
    RunForUpTo(group, random, 10s);
    group.StallLinks(0);
    WEFT_EXPECT_ERROR(group[0].WithTimeout(0s).Call("b", "echo", group[0].Share(1)), kUnavailable,
                      "gone silent", "may have run");
    EXPECT_EQ(group[0].Call<int>("b", "echo", 2), 2);
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
}

// X12, C13
TEST(LossSimulation, TheReferencesInMessagesThatALinkLostAreTakenBack) {
  int lost = 0;
  ForSeeds(40, [&](Group& group, std::mt19937& random) {
    Worker& a = group[0];
    std::vector<Future<Value>> echoes;
    echoes.reserve(9);
    for (int i = 0; i < 9; ++i) {
      echoes.push_back(a.CallAsync("b", "echo", a.Remote(i % 3, "echo", i)));
    }
    for (int cut = 0; cut < 2; ++cut) {
      RunForUpTo(group, random, 500us);
      group.CutLinks(1);
    }
    for (int i = 0; i < 9; ++i) {
      if (!echoes[i].Wait().ok()) {
        ++lost;
      } else if (i % 3 != 1) {
        EXPECT_EQ(a.ToHere<int>(RRef(echoes[i].value())), i);
      }
    }
    echoes.clear();
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
  EXPECT_GT(lost, 0);
}

// X9
TEST(LossSimulation, AReferenceThatArrivesFromAWorkerKilledAtAnyMomentWorksOrFailsPromptly) {
  int inherited = 0;
  int never_made = 0;
  ForSeeds(60, [&](Group& group, std::mt19937& random) {
    const Pockets pockets = ServePockets(group);
    const bool dead_creates = random() % 2 == 0;
    if (dead_creates) {
      group[1].CallAsync("c", "keep", group[1].Remote("a", "echo", 7));
    } else {
      group[0].CallAsync("b", "pass_on", 2, group[0].Share(7));
    }
    RunForUpTo(group, random, 500us);
    group.Kill(1);
    group.simulation().RunFor(5s);
    if (!(*pockets)[2].is_none()) {
      const Future<Value> fetched = group[2].ToHereAsync(RRef((*pockets)[2]));
      ASSERT_TRUE(fetched.ReadyWithin(1s));
      EXPECT_TRUE(fetched.status().ok() ? fetched.value() == Value(7) : dead_creates);
      ++(fetched.status().ok() ? inherited : never_made);
    }
    pockets->clear();
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
  EXPECT_GT(inherited, 0);
  EXPECT_GT(never_made, 0);
}

// X9
TEST(LossSimulation, AValueThatItsOwnerStillHoldsSurvivesAReferenceFromOneItGaveUpOn) {
  ForSeeds(4, [](Group& group, std::mt19937&) {
    const Pockets pockets = ServePockets(group);
    const RRef own = group[0].Share(7);
    group[0].Call("b", "keep", own);
    group.Partition(0, 1);
    ASSERT_TRUE(group.Eventually([&] { return group[0].stats().owned_rrefs == 0; }));
    group[1].Call("c", "keep", (*pockets)[1]);
    const RRef late((*pockets)[2]);
    WEFT_EXPECT_ERROR(group[2].ToHere(late), kUnavailable, "the RRef has no value");
    group[0].Call("c", "keep", own);
    EXPECT_EQ(group[2].ToHere<int>(RRef((*pockets)[2])), 7);
  });
}

// X13
TEST(LossSimulation, AShutdownNamesAMemberThatIsCutOff) {
  ForSeeds(4, [](Group& group, std::mt19937& random) {
    const int victim = static_cast<int>(random() % 3);
    const std::string name = "\"" + group[victim].info().name + "\"";
    for (int other = 1; other < 3; ++other) group.Partition(victim, (victim + other) % 3);
    const std::vector<absl::Status> outcomes = group.ShutDown();
    for (int other = 1; other < 3; ++other) {
      EXPECT_THAT(outcomes[(victim + other) % 3], FailsWith(Code::kUnavailable, name));
    }
  });
}

// X12, X13
TEST(LossSimulation, AShutdownSurvivesABrokenLink) {
  ForSeeds(20, [](Group& group, std::mt19937& random) {
    Simulation& simulation = group.simulation();
    simulation.RunAt(simulation.Now() + 1us * (random() % 5000),
                     [&group, rank = static_cast<int>(random() % 3)] { group.CutLinks(rank); });
    EXPECT_THAT(group.ShutDown(), ::testing::Each(absl::OkStatus()));
  });
}

}  // namespace
}  // namespace weft
