#include "core/store/suite.h"

#include <future>
#include <thread>

#include "core/tensor/testing.h"

namespace weft::store {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// K1
TEST_P(StoreSuite, KeepsAnyBytesUntilTheyAreDeleted) {
  const std::string key("a\0b", 3);
  const std::string largest(Store::kMaxValueBytes, '\xFF');
  const std::shared_ptr<Store> other = open();
  EXPECT_FALSE(other->Check({key}).value());
  ThrowIfError(store->Set(key, largest));
  ThrowIfError(store->MultiSet({"", "x"}, {"", "1"}));
  ThrowIfError(store->MultiSet({}, {}));
  EXPECT_TRUE(other->Get(key, kNoLimit).value() == largest);
  EXPECT_THAT(other->MultiGet({"x", "", "x"}, 0s).value(), ElementsAre("1", "", "1"));
  EXPECT_THAT(other->MultiGet({}, 0s).value(), ElementsAre());
  EXPECT_THAT(other->Keys().value(), ElementsAre("", key, "x"));
  EXPECT_TRUE(other->Check({key, ""}).value());
  EXPECT_TRUE(other->Delete(key).value());
  EXPECT_FALSE(store->Delete(key).value());
  EXPECT_FALSE(store->Check({key, ""}).value());
  EXPECT_THAT(open()->Keys().value(), ElementsAre("", "x"));
}

// K1
TEST_P(StoreSuite, CompareSetWritesOnlyOnAMatch) {
  EXPECT_EQ(store->CompareSet("k", "old", "new").value(), "old");
  EXPECT_FALSE(open()->Check({"k"}).value());
  EXPECT_EQ(store->CompareSet("k", "", "first").value(), "first");
  EXPECT_EQ(open()->CompareSet("k", "", "second").value(), "first");
  EXPECT_EQ(open()->CompareSet("k", "first", "second").value(), "second");
  EXPECT_EQ(store->Get("k").value(), "second");
}

// K1
TEST_P(StoreSuite, AddAndAppendAreAtomicAcrossThreadsAndClients) {
  std::vector<std::jthread> threads;
  for (const std::shared_ptr<Store>& client : {store, store, open(), open()}) {
    threads.emplace_back([client] {
      for (int i = 0; i < 50; ++i) {
        EXPECT_TRUE(client->Add("sum", -2).ok());
        EXPECT_TRUE(client->Append("text", "x").ok());
      }
    });
  }
  threads.clear();
  EXPECT_THAT(open()->MultiGet({"sum", "text"}, 0s).value(),
              ElementsAre("-400", std::string(200, 'x')));
}

// K1
TEST_P(StoreSuite, PrefixesNestAndKeepKeysApart) {
  const std::unique_ptr<Store> view = WithPrefix("inner", WithPrefix("outer", store));
  ThrowIfError(store->Set("k", "outside"));
  ThrowIfError(view->Set("k", "1"));
  EXPECT_EQ(view->Add("k", 1).value(), 2);
  EXPECT_EQ(view->CompareSet("k", "2", "3").value(), "3");
  ThrowIfError(view->Append("k", "4"));
  EXPECT_TRUE(view->Wait({"k"}, 0s).ok());
  EXPECT_THAT(view->Keys().value(), ElementsAre("k"));
  EXPECT_THAT(store->MultiGet({"k", "outer/inner/k"}, 0s).value(), ElementsAre("outside", "34"));
  EXPECT_TRUE(view->Delete("k").value());
  EXPECT_FALSE(view->Check({"k"}).value());
}

TEST_P(StoreSuite, AWaitingThreadHoldsUpNoOther) {
  auto answer = std::async(std::launch::async, [this] {
    ThrowIfError(store->Set("asked", "yes"));
    return store->MultiGet({"set", "added", "appended", "compared"}, kPatience);
  });
  ThrowIfError(store->Wait({"asked"}, kPatience));
  ThrowIfError(store->Append("appended", "3"));
  ThrowIfError(store->Add("added", 2).status());
  ThrowIfError(open()->CompareSet("compared", "", "4").status());
  ThrowIfError(open()->Set("set", "1"));
  EXPECT_THAT(answer.get().value(), ElementsAre("1", "2", "3", "4"));
}

TEST_P(StoreSuite, AWaitCanBeStopped) {
  std::stop_source stop;
  auto waiting = std::async(std::launch::async, [&] {
    ThrowIfError(store->Set("asked", "yes"));
    return store->Get("never", {kNoLimit, stop.get_token()});
  });
  EXPECT_EQ(store->Get("asked", {kPatience, stop.get_token()}).value(), "yes");
  stop.request_stop();
  EXPECT_THAT(waiting.get().status(), FailsWith(Code::kCancelled, "never\""));
  EXPECT_THAT(store->Wait({"never"}, {kNoLimit, stop.get_token()}),
              FailsWith(Code::kCancelled, "never\""));
  EXPECT_EQ(store->Add("n", 1).value(), 1);
}

TEST_P(StoreSuite, StaysUsableAfterATimeoutOrARefusal) {
  EXPECT_THAT(store->Get("late", 1ms).status(), FailsWith(Code::kDeadlineExceeded, "late\""));
  EXPECT_THAT(store->Wait({"late"}, -1s), FailsWith(Code::kDeadlineExceeded, "late\""));
  ThrowIfError(store->Set("late", "text"));
  EXPECT_THAT(store->Add("late", 1).status(), FailsWith(Code::kFailedPrecondition, "a number"));
  const std::string long_key(Store::kMaxKeyBytes + 1, 'k');
  const std::string long_value(Store::kMaxValueBytes + 1, 'v');
  EXPECT_THAT(store->Set(long_key, ""), FailsWith(Code::kInvalidArgument, "bytes in a key"));
  EXPECT_THAT(store->Wait({long_key}, 0s), FailsWith(Code::kInvalidArgument, "bytes in a key"));
  EXPECT_THAT(store->MultiSet({"a", "b"}, {"1", long_value}),
              FailsWith(Code::kInvalidArgument, "bytes in a value"));
  EXPECT_THAT(store->MultiSet({"a", "b"}, {"1"}),
              FailsWith(Code::kInvalidArgument, "2 keys to 1 values"));
  EXPECT_EQ(store->Get("late", kPatience).value(), "text");
  EXPECT_THAT(store->Keys().value(), ElementsAre("late"));
}

}  // namespace
}  // namespace weft::store
