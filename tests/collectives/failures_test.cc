#include "core/tensor/sparse.h"
#include "tests/collectives/everyone.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

Future<Value> SumOfOnes(const Caller& caller, int64_t count) {
  return Team(caller).AllReduceAsync(Ones({count}));
}

void ExpectWorking(Group& group) {
  for (const Value& sum : WaitAll(OnEveryone(
           group, [](const Team&team, int) { return team.AllReduceAsync(Ones({20'000})); }))) {
    EXPECT_TRUE(Identical(sum, Full({20'000}, static_cast<double>(group.size()))));
  }
}

class Failures : public GroupTest {
 protected:
  template <class F, class... Parts>
  void ExpectAllRefuse(const F& collective, const Parts&... parts) {
    for (const Future<Value>& result : OnEveryone(group, collective)) {
      EXPECT_THAT(result.Wait(), FailsWith(Code::kInvalidArgument, parts...));
    }
  }
};

TEST_P(Failures, AMismatchFailsEveryMemberAndNamesTheOddOne) {
  for (const int64_t count : {kSmall, kLarge}) {
    // The odd one may think its tensor large while the others do not, and the reverse.
    for (const int64_t odd : {kSmall + 3, kLarge + 3}) {
      ExpectAllRefuse(
          [&](const Team& team, int rank) {
            return team.AllReduceAsync(Ones({rank == 1 ? odd : count}));
          },
          absl::StrFormat("\"b\" (rank 1) asked for all-reduce (sum) of float32[%d]", odd),
          "\"a\" (rank 0), \"c\" (rank 2) asked for");
    }
    const Tensor x = Ones({count});
    ExpectAllRefuse(
        [&](const Team& team, int rank) {
          return team.AllGatherAsync(rank == 2 ? Ones({count}, DType::kInt32) : x);
        },
        "\"c\" (rank 2) asked for tensor all-gather of int32");
    ExpectAllRefuse(
        [&](const Team& team, int rank) {
          return team.ReduceScatterAsync(x, rank == 0 ? ReduceOp::kMax : ReduceOp::kSum);
        },
        "\"a\" (rank 0) asked for reduce-scatter (max)");
    ExpectAllRefuse(
        [&](const Team& team, int rank) {
          return team.BroadcastAsync(rank == 0 ? x : Tensor(), rank == 2 ? 1 : 0);
        },
        "\"c\" (rank 2) asked for broadcast from \"b\"");
    ExpectAllRefuse([&](const Team& team,
                        int rank) { return team.BroadcastAsync(rank == 2 ? Ones({1}) : x, "b"); },
                    "\"c\" (rank 2) asked for broadcast from \"b\" of float32[1]");
    ExpectAllRefuse(
        [&](const Team& team, int rank) {
          return rank == 1 ? b.AllGatherAsync(1) : team.AllToAllAsync(x);
        },
        "\"b\" (rank 1) asked for barrier");
  }
  ExpectWorking(group);
}

TEST_P(Failures, WhatCannotBeDoneFailsEveryMember) {
  ExpectAllRefuse([](const Team& team, int) { return team.AllToAllAsync(Ones({4})); },
                  "all-to-all of float32[4]", "divide among the 3");
  ExpectAllRefuse([](const Team& team, int) { return team.ReduceScatterAsync(Ones({})); },
                  "first dimension");
  ExpectAllRefuse(
      [](const Team& team, int) {
        return team.AllReduceAsync(Ones({1}, DType::kInt64), ReduceOp::kMean);
      },
      "a mean needs");
  ExpectAllRefuse([](const Team& team, int) { return team.BroadcastAsync({}, 1); }, "no tensor");
  const Tensor sparse = SparseCoo(Zeros({1, 1}, DType::kInt64), Ones({1}), {4}, false);
  ExpectAllRefuse([&](const Team& team,
                      int rank) { return team.AllReduceAsync(rank == 1 ? sparse : Ones({4})); },
                  "\"b\" (rank 1) asked for all-reduce (sum) of a sparse tensor");
  // With no team, there is no turn to take.
  WEFT_EXPECT_ERROR(Team(a, {"b"}).Barrier(), kInvalidArgument, "\"a\" is not among");
  ExpectWorking(group);
}

TEST_P(Failures, AMemberThatCannotBeginStillTakesItsTurn) {
  const auto expect_told = [&](Code code, const char* why) {
    for (const Worker* other : {&a, &c}) {
      EXPECT_THAT(SumOfOnes(other->WithTimeout(0s), kLarge).Wait(),
                  FailsWith(code, "given up by \"b\" (rank 1)", why));
    }
  };
  WEFT_EXPECT_ERROR(Team(b).Broadcast(Ones({1}), 7), kNotFound, "7");
  expect_told(Code::kNotFound, "7");
  WEFT_EXPECT_ERROR(b.AllGather(Value::List({Future<Value>::Ready(1)})), kInvalidArgument,
                    "travel");
  expect_told(Code::kInvalidArgument, "travel");
  Team(b).Withdraw(absl::DataLossError("a bad batch"));
  expect_told(Code::kDataLoss, "a bad batch");
  WEFT_EXPECT_ERROR(Team(b, {"a", "b"}).Broadcast(Ones({1}), "c"), kInvalidArgument, "not among");
  WEFT_EXPECT_ERROR(Team(a, {"a", "b"}).Barrier(), kInvalidArgument, "\"c\" is not among");
  ExpectWorking(group);
}

TEST_P(Failures, ADeadMemberIsNamedWithoutATimeout) {
  const Caller first = a.WithTimeout(0s);
  const Caller third = c.WithTimeout(0s);
  const std::vector<Future<Value>> waiting = {SumOfOnes(first, kSmall), SumOfOnes(third, kSmall)};
  Kill(1);
  for (const Future<Value>& sum : waiting) {
    EXPECT_THAT(sum.Wait(), FailsWith(Code::kUnavailable, "all-reduce lost \"b\" (rank 1)"));
  }
  EXPECT_THAT(SumOfOnes(third, kLarge).Wait(), FailsWith(Code::kUnavailable, "\"b\""));
  EXPECT_THAT(SumOfOnes(first, kLarge).Wait(), FailsWith(Code::kUnavailable, "\"b\""));
  const Future<Value> survivors = Team(a, {"a", "c"}).AllReduceAsync(Ones({kLarge}));
  EXPECT_TRUE(Identical(Team(c, {"a", "c"}).AllReduce(Ones({kLarge})), Full({kLarge}, 2.0)));
  EXPECT_EQ(survivors.Wait(), absl::OkStatus());
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

TEST_P(Failures, ADeadLeaderIsNamed) {
  const Future<Value> waiting = SumOfOnes(b, kLarge);
  Kill(0);
  EXPECT_THAT(waiting.Wait(), FailsWith(Code::kUnavailable, "\"a\"", "all-reduce"));
  EXPECT_THAT(SumOfOnes(c, kLarge).Wait(), FailsWith(Code::kUnavailable, "\"a\""));
  EXPECT_TRUE(group.EventuallyHoldsNothing());
}

TEST_P(Failures, CancellingOnOneMemberFailsTheOthers) {
  for (const int64_t count : {kSmall, kLarge}) {
    const Future<Value> first = SumOfOnes(a, count);
    const Future<Value> second = SumOfOnes(b, count);
    EXPECT_TRUE(second.Cancel());
    EXPECT_THAT(first.Wait(), FailsWith(Code::kCancelled, "given up", "\"b\" (rank 1)"));
    EXPECT_THAT(SumOfOnes(c, count).Wait(), FailsWith(Code::kCancelled, "\"b\" (rank 1)"));
  }
  ExpectWorking(group);
}

TEST_P(Failures, AHandlersCollectiveEndsWithItsCall) {
  b.Register("sum", [](const Request& request) { return SumOfOnes(request, kLarge); });
  const Future<Value> call = c.CallAsync("b", "sum");
  ASSERT_TRUE(group.Eventually([&] { return a.stats().collectives > 0; }));
  call.Cancel();
  EXPECT_THAT(SumOfOnes(a, kLarge).Wait(), FailsWith(Code::kCancelled, "\"b\" (rank 1)"));
}

WEFT_RUN_IN_ALL_MEDIA(Failures);

template <class F>
void ForEachSeed(int times, const F& check) {
  for (int seed = 1; seed <= times * SeedCount(); ++seed) {
    SCOPED_TRACE(seed);
    Group group({"", static_cast<uint64_t>(seed)}, {}, 2 + seed % 4);
    check(group, seed);
  }
}

// X19
TEST(Simulated, MissingMembersAreNamedToAllAndFailAsTheyCome) {
  ForEachSeed(1, [](Group& group, int seed) {
    const int late = seed % group.size();
    const int64_t count = seed % 2 == 0 ? kSmall : kLarge;
    const auto named =
        FailsWith(Code::kDeadlineExceeded,
                  absl::StrFormat("within 1s; missing: \"%c\" (rank %d)", 'a' + late, late));
    std::vector<Future<Value>> sums;
    for (int rank = 0; rank < group.size(); ++rank) {
      // The shortest timeout counts.
      if (rank != late)
        sums.push_back(SumOfOnes(group[rank].WithTimeout(sums.empty() ? 1s : 0s), count));
    }
    for (const Future<Value>& sum : sums) EXPECT_THAT(sum.Wait(), named);
    EXPECT_THAT(SumOfOnes(group[late], count).Wait(), named);
    ExpectWorking(group);
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
}

std::vector<Future<Value>> BeginAny(Group& group, int seed, Duration timeout) {
  const Tensor x = Ones({120, 1000});
  return OnEveryone(group, [&](const Team&, int rank) {
    const Team team(group[rank].WithTimeout(timeout));
    switch (seed / 4 % 4) {
      case 0:
        return team.AllReduceAsync(x);
      case 1:
        return team.BroadcastAsync(x, 1);
      case 2:
        return team.AllGatherAsync(x);
      default:
        return team.AllToAllAsync(x);
    }
  });
}

// Runs to some point between the start and the end of a collective, and picks a member.
int VictimAtSomePoint(Group& group, int seed) {
  group.simulation().RunFor(seed * 7919 % 500 * 5us);
  return seed / 3 % group.size();
}

TEST(Simulated, ADeathAtAnyPointFailsAllOrNone) {
  int failed_runs = 0;
  ForEachSeed(16, [&](Group& group, int seed) {
    const std::vector<Future<Value>> results = BeginAny(group, seed, 0s);
    const int victim = VictimAtSomePoint(group, seed);
    group.Kill(victim);
    int failed = 0;
    for (int rank = 0; rank < group.size(); ++rank) {
      if (rank == victim || results[rank].Wait().ok()) continue;
      ++failed;
      EXPECT_THAT(results[rank].status(),
                  FailsWith(Code::kUnavailable, absl::StrFormat("\"%c\"", 'a' + victim)));
    }
    // Only the leader can die between two of its answers.
    EXPECT_TRUE(failed == 0 || failed == group.size() - 1 || victim == 0);
    failed_runs += failed > 0 ? 1 : 0;
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
  EXPECT_GT(failed_runs, 4 * SeedCount());
}

TEST(Simulated, ACancellationAtAnyPointLeavesNothing) {
  ForEachSeed(16, [](Group& group, int seed) {
    const std::vector<Future<Value>> results = BeginAny(group, seed, 5s);
    const int victim = VictimAtSomePoint(group, seed);
    results[victim].Cancel();
    for (int rank = 0; rank < group.size(); ++rank) {
      if (rank == victim || results[rank].Wait().ok()) continue;
      EXPECT_THAT(results[rank].status(),
                  FailsWith(Code::kCancelled, absl::StrFormat("given up by \"%c\"", 'a' + victim)));
    }
    ExpectWorking(group);
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
}

TEST(Simulated, ACutLinkAtAnyPointLeavesNothing) {
  ForEachSeed(16, [](Group& group, int seed) {
    const std::vector<Future<Value>> results = BeginAny(group, seed, 5s);
    group.CutLinks(VictimAtSomePoint(group, seed));
    AllOf(results).Wait().IgnoreError();
    ASSERT_TRUE(group.EventuallyHoldsNothing());
    ExpectWorking(group);
  });
}

// A worker that has stopped without its links closing is as silent as a frozen one.
TEST(Simulated, AMemberThatFreezesAtAnyPointIsTheOneNamed) {
  ForEachSeed(16, [](Group& group, int seed) {
    const std::vector<Future<Value>> results = BeginAny(group, seed, 1s);
    const int victim = VictimAtSomePoint(group, seed);
    group[victim].Stop();
    for (int rank = 0; rank < group.size(); ++rank) {
      if (rank == victim || results[rank].Wait().ok()) continue;
      const std::string message(results[rank].status().message());
      EXPECT_EQ(results[rank].status().code(), Code::kDeadlineExceeded) << message;
      for (int other = 0; other < group.size(); ++other) {
        const bool named = message.find(absl::StrFormat("\"%c\"", 'a' + other)) != message.npos;
        EXPECT_EQ(named, other == victim) << message;
      }
    }
    group.Kill(victim);
    EXPECT_TRUE(group.EventuallyHoldsNothing());
  });
}

}  // namespace
}  // namespace weft
