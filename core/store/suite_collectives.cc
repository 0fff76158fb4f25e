#include <future>
#include <latch>

#include "core/store/store_collectives.h"
#include "core/store/suite.h"
#include "core/store/testing.h"
#include "core/tensor/testing.h"

namespace weft::store {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Strings = std::vector<std::string>;
using Group = std::vector<StoreCollectives>;

Group NewGroup(const StoreKind::Open& open, int size, const std::string& name = "") {
  Group group;
  group.reserve(size);
  for (int rank = 0; rank < size; ++rank) group.emplace_back(open(), rank, size, name);
  return group;
}

void OnEach(const Group& group, const std::function<void(const StoreCollectives&)>& body) {
  std::vector<std::future<void>> ranks;
  ranks.reserve(group.size());
  for (const StoreCollectives& rank : group) {
    ranks.push_back(std::async(std::launch::async, body, rank));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

void ExpectNoKeys(Store& store) { EXPECT_THAT(store.Keys().value(), ElementsAre()); }

// K2, X28
TEST_P(StoreSuite, ABarrierWaitsForEveryRankAndAnArrivalForNone) {
  const Group group = NewGroup(open, 4);
  std::atomic<int> come = 0;
  OnEach(group, [&](const StoreCollectives& self) {
    ++come;
    ThrowIfError(self.Barrier("all", kPatience));
    EXPECT_EQ(come, 4);
  });
  for (const int rank : {3, 0, 2}) ThrowIfError(group[rank].Arrive("mixed"));
  ThrowIfError(group[1].Barrier("mixed", 0s));
  for (const StoreCollectives& rank : group) ThrowIfError(rank.Arrive("none waits"));
  ExpectNoKeys(*store);
}

// K3, X28
TEST_P(StoreSuite, ABroadcastReachesThoseWhoAskBeforeAndAfter) {
  for (const std::string& value : {std::string("\0-\xFF", 3), std::string("-"), std::string()}) {
    const Group group = NewGroup(open, 3);
    auto early = std::async(std::launch::async, [&] { return group[0].BroadcastReceive("k"); });
    ThrowIfError(group[1].BroadcastSend("k", value));
    EXPECT_EQ(early.get().value(), value);
    EXPECT_EQ(group[2].BroadcastReceive("k", 0s).value(), value);
    ExpectNoKeys(*store);
  }
}

// K4, X28
TEST_P(StoreSuite, AGatherGivesAnyRankEveryValueInOrder) {
  for (int root = 0; root < 3; ++root) {
    const Group group = NewGroup(open, 3);
    const Strings values = {"zero", "", std::string("2\0", 2)};
    for (int rank = 2; rank >= 0; --rank) {
      if (rank != root) ThrowIfError(group[rank].GatherSend("k", values[rank]));
    }
    EXPECT_EQ(group[root].GatherReceive("k", values[root], 0s).value(), values);
    ExpectNoKeys(*store);
  }
}

// K5, X28
TEST_P(StoreSuite, AScatterGivesEachRankItsOwn) {
  const Group group = NewGroup(open, 3);
  const auto counted = std::make_shared<ObservedStore>(store, nullptr);
  EXPECT_THAT(StoreCollectives(counted, 1, 3).ScatterSend("k", {"a", "b"}).status(),
              FailsWith(Code::kInvalidArgument, "each of 3 ranks, but got 2"));
  EXPECT_EQ(counted->requests(), 0);
  auto early = std::async(std::launch::async, [&] { return group[2].ScatterReceive("k"); });
  EXPECT_EQ(group[1].ScatterSend("k", {"", "b", "c"}).value(), "b");
  EXPECT_EQ(early.get().value(), "c");
  EXPECT_EQ(group[0].ScatterReceive("k", 0s).value(), "");
  ExpectNoKeys(*store);
}

// K6, K7, X28
TEST_P(StoreSuite, EveryRankGetsTheSameValuesAndTotal) {
  OnEach(NewGroup(open, 3), [](const StoreCollectives& self) {
    const int rank = self.rank();
    EXPECT_THAT(self.AllGather("names", std::string(rank, 'x')).value(),
                ElementsAre("", "x", "xx"));
    // The first two alone would overflow.
    EXPECT_EQ(self.AllSum("sum", rank < 2 ? INT64_MAX : INT64_MIN).value(), INT64_MAX - 1);
    EXPECT_EQ(self.AllSum("negative", -rank).value(), -3);
    EXPECT_THAT(self.AllSum("huge", INT64_MAX).status(),
                FailsWith(Code::kOutOfRange, "does not fit"));
  });
  EXPECT_THAT(NewGroup(open, 1)[0].AllGather("alone", "x", 0s).value(), ElementsAre("x"));
  ExpectNoKeys(*store);
}

TEST_P(StoreSuite, CollectivesTakeValuesUpToTheStoresLimit) {
  // The second and third are the largest that share a key, and the smallest that does not.
  const Strings values = {std::string(Store::kMaxValueBytes, 'a'),
                          std::string(Store::kMaxValueBytes / 3 - 8, 'b'),
                          std::string(Store::kMaxValueBytes / 3 - 7, 'c')};
  const Group group = NewGroup(open, 3);
  EXPECT_THAT(group[0].GatherSend("over", values[0] + "!"),
              FailsWith(Code::kInvalidArgument, "in a value"));
  for (const int rank : {0, 2}) ThrowIfError(group[rank].GatherSend("k", values[rank]));
  EXPECT_TRUE(group[1].GatherReceive("k", values[1]).value() == values);
  ExpectNoKeys(*store);
}

// K8
TEST(WaitLimitTest, IsFiveMinutesByDefault) { EXPECT_EQ(WaitLimit().timeout, 5min); }

// K8, K9, X28
TEST_P(StoreSuite, ATimeoutNamesExactlyTheMissingRanksAndLeavesNoKeys) {
  const Group group = NewGroup(open, 12);
  const auto expect = [&](const absl::Status& status, const std::string& message) {
    EXPECT_EQ(status, absl::DeadlineExceededError(message));
    ExpectNoKeys(*store);
  };
  for (const int rank : {11, 0, 3, 4, 5, 6, 7, 8}) ThrowIfError(group[rank].Arrive("a"));
  expect(group[1].Barrier("a", 1ms), "barrier \"a\": timed out after 1ms; missing ranks: 2, 9, 10");
  for (const int rank : {2, 3, 4, 5, 6, 7, 8, 9}) ThrowIfError(group[rank].GatherSend("b", "x"));
  expect(group[11].GatherReceive("b", "", 1ms).status(),
         "gather \"b\": timed out after 1ms; missing ranks: 0, 1, 10");
  const Group three = NewGroup(open, 3);
  expect(three[1].AllGather("c", "x", 1ms).status(),
         "all-gather \"c\": timed out after 1ms; missing ranks: 0, 2");
  expect(three[0].AllSum("d", 1, 1ms).status(),
         "all-sum \"d\": timed out after 1ms; missing ranks: 1, 2");
  expect(three[0].BroadcastReceive("e", 1ms).status(),
         "broadcast \"e\": timed out after 1ms; nothing has been sent");
  expect(three[0].ScatterReceive("f", 1ms).status(),
         "scatter \"f\": timed out after 1ms; nothing has been sent");
}

// K9, X28
TEST_P(StoreSuite, ARankThatGaveUpIsNotMissingToThoseWhoStillWait) {
  std::latch waiting(1);
  const auto observed = std::make_shared<ObservedStore>(open(), [&](const std::string& method) {
    if (method == "Wait") waiting.count_down();
  });
  std::stop_source stop;
  auto patient = std::async(std::launch::async, [&] {
    return StoreCollectives(observed, 2, 4).AllSum("k", 1, {kNoLimit, stop.get_token()});
  });
  waiting.wait();
  EXPECT_EQ(StoreCollectives(store, 0, 4).AllSum("k", 1, 1ms).status(),
            absl::DeadlineExceededError("all-sum \"k\": timed out after 1ms; missing ranks: 1, 3"));
  stop.request_stop();
  EXPECT_EQ(patient.get().status(),
            absl::CancelledError("all-sum \"k\": was stopped; missing ranks: 1, 3"));
  ExpectNoKeys(*store);
}

// K9, X28. With no key left, a rank that is late looks like the first of a later instance.
TEST_P(StoreSuite, AnOperationThatAllHaveGivenUpBeginsAnew) {
  EXPECT_FALSE(StoreCollectives(store, 0, 3).AllSum("k", 100, 0s).ok());
  EXPECT_THAT(StoreCollectives(store, 1, 3).AllSum("k", 100, 0s).status(),
              FailsWith(Code::kDeadlineExceeded, "missing ranks: 0, 2"));
  OnEach(NewGroup(open, 3), [](const StoreCollectives& self) {
    EXPECT_EQ(self.AllSum("k", 1, kPatience).value(), 3);
  });
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, WhatARankLeavesAsItIsKilledAtAnyPointCanBeRemoved) {
  struct Killed {};
  int times_left_keys = 0;
  for (int lifetime = 0;; ++lifetime) {
    const auto dying = std::make_shared<ObservedStore>(store, [left = lifetime](auto&) mutable {
      if (left-- == 0) throw Killed();
    });
    ThrowIfError(StoreCollectives(store, 0, 2).GatherSend("k", "old"));
    try {
      EXPECT_THAT(StoreCollectives(dying, 1, 2).GatherReceive("k", "own", 0s).value(),
                  ElementsAre("old", "own"));
      break;
    } catch (const Killed&) {
      times_left_keys += store->Keys().value().empty() ? 0 : 1;
    }
    const Group restarted = NewGroup(open, 2);
    ThrowIfError(restarted[0].RemoveLeftovers());
    ExpectNoKeys(*store);
    ThrowIfError(restarted[1].GatherSend("k", "b", 0s));
    EXPECT_THAT(restarted[0].GatherReceive("k", "a", 0s).value(), ElementsAre("a", "b"));
  }
  EXPECT_GT(times_left_keys, 8);
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, RemovingLeftoversSparesOtherNamesAndKeys) {
  const Group other = NewGroup(open, 2, "ab");
  ThrowIfError(other[0].BroadcastSend("k", "kept"));
  ThrowIfError(store->Set("own", "kept"));
  const StoreCollectives alone(store, 0, 3, "a");
  ThrowIfError(alone.Arrive("never joined"));
  ThrowIfError(StoreCollectives(store, 0, 2, "a").ScatterSend("never taken", {"x", "y"}).status());
  ThrowIfError(alone.RemoveLeftovers());
  EXPECT_EQ(other[1].BroadcastReceive("k", 0s).value(), "kept");
  EXPECT_THAT(store->Keys().value(), ElementsAre("own"));
}

// K10
TEST_P(StoreSuite, AnInstanceTakesAKeyOnce) {
  const Group group = NewGroup(open, 2);
  ThrowIfError(group[0].Arrive("k"));
  EXPECT_THAT(group[0].BroadcastSend("k", "x"), FailsWith(Code::kAlreadyExists, "\"k\""));
  ThrowIfError(group[1].Arrive("k"));
  EXPECT_FALSE(group[0].Barrier("failed", 0s).ok());
  EXPECT_THAT(group[0].Barrier("failed"), FailsWith(Code::kAlreadyExists, "\"failed\""));
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, KeysNamesAndGroupsSeeNothingOfEachOther) {
  const Group plain = NewGroup(open, 2);
  const Group named = NewGroup(open, 2, "a");
  const Group larger = NewGroup(open, 3);
  ThrowIfError(plain[0].BroadcastSend("a/1", "first"));
  ThrowIfError(plain[1].GatherSend("a", "second"));
  ThrowIfError(named[0].BroadcastSend("1", "third"));
  ThrowIfError(named[0].BroadcastSend("a/1", "fourth"));
  EXPECT_TRUE(absl::IsDeadlineExceeded(larger[1].BroadcastReceive("a/1", 0s).status()));
  EXPECT_EQ(named[1].BroadcastReceive("a/1", 0s).value(), "fourth");
  EXPECT_EQ(named[1].BroadcastReceive("1", 0s).value(), "third");
  EXPECT_THAT(plain[0].GatherReceive("a", "own", 0s).value(), ElementsAre("own", "second"));
  EXPECT_EQ(plain[1].BroadcastReceive("a/1", 0s).value(), "first");
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, LaterInstancesMayReuseAKeyWhileOtherRanksLagBehind) {
  OnEach(NewGroup(open, 3), [&](const StoreCollectives& first) {
    const std::shared_ptr<Store> client = open();
    const int rank = first.rank();
    for (int round = 0; round < 10; ++round) {
      const std::string text = std::to_string(round);
      const auto fresh = [&] { return StoreCollectives(client, rank, 3); };
      for (int again = 0; again < 2; ++again) {
        EXPECT_EQ(fresh().AllSum("k", round + again, kPatience).value(), 3 * (round + again));
      }
      for (const std::string& value : {text, text + "b"}) {
        if (rank == 0) {
          ThrowIfError(fresh().BroadcastSend("k", value, kPatience));
        } else {
          EXPECT_EQ(fresh().BroadcastReceive("k", kPatience).value(), value);
        }
      }
    }
  });
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, ALaterInstanceDoesNotCountAsAnotherRank) {
  ThrowIfError(StoreCollectives(store, 0, 2).Arrive("k"));
  EXPECT_THAT(StoreCollectives(store, 0, 2).Barrier("k", 1ms),
              FailsWith(Code::kDeadlineExceeded, "an earlier use of that key by rank 0"));
  ThrowIfError(StoreCollectives(store, 1, 2).Barrier("k", 0s));
  ExpectNoKeys(*store);
}

// X28
TEST_P(StoreSuite, ThreadsKeepTheirOwnTimeouts) {
  const Group group = NewGroup(open, 2);
  auto patient = std::async(std::launch::async, [&] { return group[0].AllSum("slow", 1); });
  for (const char* key : {"a", "b", "c"}) {
    EXPECT_THAT(group[0].Barrier(key, 2ms), FailsWith(Code::kDeadlineExceeded, "after 2ms"));
  }
  EXPECT_EQ(group[1].AllSum("slow", 2).value(), 3);
  EXPECT_EQ(patient.get().value(), 3);
}

}  // namespace
}  // namespace weft::store
