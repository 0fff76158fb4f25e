#include <future>

#include "core/store/file_store.h"
#include "core/store/memory_store.h"
#include "core/store/store_collectives.h"
#include "core/store/store_server.h"
#include "core/store/suite.h"
#include "core/store/tcp_store.h"
#include "core/store/testing.h"
#include "core/tensor/testing.h"

namespace weft::store {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Strings = std::vector<std::string>;

StoreKind::Open InMemory() {
  return [store = NewMemoryStore()] { return store; };
}

StoreKind::Open InFile() {
  return [path = NewPath()] { return ValueOrThrow(OpenFileStore(path)); };
}

StoreKind::Open OverTcp() {
  const std::shared_ptr<StoreServer> server = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  return [server] { return ValueOrThrow(ConnectToStore("127.0.0.1", server->port(), kPatience)); };
}

StoreKind::Open UnderAPrefix() {
  const std::shared_ptr<Store> whole = NewMemoryStore();
  ThrowIfError(whole->MultiSet({"k", "prefixed"}, {"outside", "outside"}));
  return [whole] { return WithPrefix("prefix", whole); };
}

INSTANTIATE_TEST_SUITE_P(, StoreSuite,
                         testing::Values(StoreKind{"memory", InMemory}, StoreKind{"file", InFile},
                                         StoreKind{"tcp", OverTcp},
                                         StoreKind{"prefix", UnderAPrefix}),
                         testing::PrintToStringParamName());

// PyTorch's server does not check the last two.
TEST(StoreLimitsTest, AreTheSameForEveryKind) {
  for (const StoreKind::Open& open : {InMemory(), InFile(), OverTcp()}) {
    const std::shared_ptr<Store> store = open();
    const std::string key(Store::kMaxKeyBytes, 'k');
    EXPECT_EQ(store->Add(key, INT64_MAX).value(), INT64_MAX);
    EXPECT_TRUE(absl::IsFailedPrecondition(store->Add(key, 1).status()));
    const std::string rest(Store::kMaxValueBytes - 18, 'v');
    EXPECT_TRUE(absl::IsFailedPrecondition(store->Append(key, rest)));
    EXPECT_EQ(open()->Get(key).value(), "9223372036854775807");
  }
}

TEST(StoreCollectivesTest, ChecksItsArguments) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  for (const auto& [rank, size] : {std::pair{-1, 2}, {2, 2}, {0, 0}, {0, 32769}}) {
    EXPECT_THROW(StoreCollectives(store, rank, size), Error) << rank << " of " << size;
  }
  EXPECT_THROW(StoreCollectives(nullptr, 0, 1), Error);
  const std::string longest(StoreCollectives::kMaxKeyBytes, 'k');
  const StoreCollectives last(store, 32767, 32768, longest);
  EXPECT_THAT(last.Barrier(longest, 0s), FailsWith(Code::kDeadlineExceeded, "32765, 32766"));
  EXPECT_THAT(last.Barrier(longest + "k"), FailsWith(Code::kInvalidArgument, "at most 2048 bytes"));
  EXPECT_THAT(store->Keys().value(), ElementsAre());
}

TEST(StoreCollectivesTest, ASecondSenderIsRefused) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  ThrowIfError(StoreCollectives(store, 0, 3).BroadcastSend("k", "first"));
  EXPECT_THAT(StoreCollectives(store, 1, 3).BroadcastSend("k", "second"),
              FailsWith(Code::kFailedPrecondition, "rank 0 has sent"));
  EXPECT_EQ(StoreCollectives(store, 2, 3).BroadcastReceive("k").value(), "first");
  EXPECT_THAT(store->Keys().value(), ElementsAre());
}

TEST(StoreCollectivesTest, AScatterMayHoldMoreThanOneRequestCan) {
  const std::shared_ptr<Store> store = NewMemoryStore();
  Strings values;
  for (char c = 'a'; c < 'k'; ++c) values.emplace_back(Store::kMaxValueBytes, c);
  ThrowIfError(StoreCollectives(store, 0, 10).ScatterSend("k", values).status());
  for (int rank = 1; rank < 10; ++rank) {
    EXPECT_TRUE(StoreCollectives(store, rank, 10).ScatterReceive("k").value() == values[rank]);
  }
  EXPECT_THAT(store->Keys().value(), ElementsAre());
}

TEST(StoreCollectivesTest, NoRankMakesMoreRequestsInALargerGroup) {
  // Those of a rank that both completes an all-gather and removes its keys.
  constexpr int kMost = 16;
  for (const int size : {2, 100}) {
    const std::shared_ptr<Store> store = NewMemoryStore();
    const auto take_part = [&](int rank) {
      const auto counted = std::make_shared<ObservedStore>(store, nullptr);
      const StoreCollectives self(counted, rank, size);
      int before = 0;
      const auto check = [&](const absl::Status& status) {
        EXPECT_TRUE(status.ok()) << status;
        EXPECT_LE(counted->requests() - before, kMost);
        before = counted->requests();
      };
      check(self.Barrier("a"));
      check(self.AllGather("b", std::string(1000, 'x')).status());
      check(self.AllSum("c", rank).status());
      check(rank == 0 ? self.BroadcastSend("d", "x") : self.BroadcastReceive("d").status());
      check(rank == 0 ? self.GatherReceive("e", "x").status() : self.GatherSend("e", "x"));
      check((rank == 0 ? self.ScatterSend("f", Strings(size)) : self.ScatterReceive("f")).status());
    };
    std::vector<std::future<void>> ranks(size);
    for (int rank = 0; rank < size; ++rank) {
      ranks[rank] = std::async(std::launch::async, take_part, rank);
    }
    ranks.clear();
    EXPECT_THAT(store->Keys().value(), ElementsAre());
  }
}

}  // namespace
}  // namespace weft::store
