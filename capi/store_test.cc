#include <gmock/gmock.h>

#include "capi/testing.h"

namespace weft::capi {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct StoreTest : CTest {
  weft_value Bytes(std::string_view bytes) {
    return Make(weft_bytes_new, bytes.data(), bytes.size());
  }
  weft_value Seconds(double seconds) { return Make(weft_float_new, seconds); }
  // Of the function "weft::store_`name`", on `self` and the key.
  weft_value Do(const std::string& name, weft_value self, std::string_view key, Handles rest = {},
                int64_t patience = WEFT_FOREVER) {
    rest.insert(rest.begin(), {self, String(key)});
    return Invoke(0, "weft::store_" + name, rest, patience);
  }
  std::vector<std::string> Texts(weft_value list) {
    std::vector<std::string> texts;
    for (const weft_value item : Items(list)) texts.push_back(TextOf(item));
    return texts;
  }
  weft_value Await(weft_value outcome) {
    if (WEFT_KIND_OF(outcome) != WEFT_KIND_FUTURE) return outcome;
    return Make(weft_future_wait, outcome, WEFT_FOREVER);
  }
  weft_value Connect() {
    const weft_value host = String("127.0.0.1");
    const weft_value port = Items(Invoke(0, "weft::start_store", {host, Int(0)}))[1];
    return Invoke(0, "weft::connect_to_store", {host, port});
  }
  weft_value Rank(weft_value store, int rank) {
    return Invoke(0, "weft::store_collectives", {store, Int(rank), Int(2)});
  }
};

// K1
TEST_F(StoreTest, EveryKindHasEveryOperation) {
  std::string path = ::testing::TempDir() + "/storeXXXXXX";
  close(mkstemp(path.data()));
  for (const weft_value whole :
       {Invoke(0, "weft::memory_store"), Connect(), Invoke(0, "weft::file_store", {String(path)}),
        Invoke(Server().first, "weft::worker_store")}) {
    const weft_value store = Do("with_prefix", whole, "p");
    const weft_value both = List({String("a"), String("b")});
    Do("set", store, "a", {Bytes({"\0", 1})});
    Do("append", store, "a", {Bytes("\xFF")});
    EXPECT_EQ(WEFT_KIND_OF(Do("get", whole, "p/a")), WEFT_KIND_BYTES);
    EXPECT_EQ(TextOf(Do("get", whole, "p/a")), std::string("\0\xFF", 2));
    EXPECT_FALSE(Get<int32_t>(weft_bool_get, Invoke(0, "weft::store_check", {store, both})));
    Invoke(0, "weft::store_multi_set", {store, both, List({Bytes("1"), Bytes("2")})});
    Invoke(0, "weft::store_wait", {store, both});
    EXPECT_EQ(Get<int64_t>(weft_int_get, Do("add", store, "a", {Int(-5)})), -4);
    EXPECT_EQ(TextOf(Do("compare_set", store, "b", {Bytes("2"), Bytes("3")})), "3");
    EXPECT_THAT(Texts(Invoke(0, "weft::store_multi_get", {store, both})), ElementsAre("-4", "3"));
    EXPECT_TRUE(Get<int32_t>(weft_bool_get, Do("delete", store, "a")));
    EXPECT_THAT(Texts(Invoke(0, "weft::store_keys", {whole})), ElementsAre("p/b"));
    EXPECT_EQ(CodeOf(TryInvoke(0, "weft::store_get", {store, String("a"), Seconds(1e-3)})),
              WEFT_DEADLINE_EXCEEDED);
    EXPECT_EQ(CodeOf(TryInvoke(0, "weft::store_get", {store, String("a"), Seconds(-1)})),
              WEFT_INVALID_ARGUMENT);
  }
}

TEST_F(StoreTest, AWaitGivesAFutureThatOutlivesTheHandleAndCanBeCancelled) {
  const weft_value store = Connect();
  const weft_value view = Do("with_prefix", store, "p");
  const weft_value answered = Do("get", view, "soon", {Seconds(0)}, 0);
  const weft_value cancelled = Do("get", view, "never", {Seconds(0)}, 0);
  ASSERT_EQ(WEFT_KIND_OF(answered), WEFT_KIND_FUTURE);
  Free(view);
  Check(weft_future_cancel(cancelled));
  EXPECT_EQ(CodeOf(TryWait(cancelled)), WEFT_CANCELLED);
  Do("set", store, "p/soon", {Bytes("here")});
  EXPECT_EQ(TextOf(Await(answered)), "here");
}

// X24
TEST_F(StoreTest, OptionsGiveTheServerAndItsClientsASecret) {
  const auto with_token = [&](const char* token) { return Dict({String("token"), String(token)}); };
  const weft_value host = String("127.0.0.1");
  const weft_value port =
      Items(Invoke(0, "weft::start_store", {host, Int(0), with_token("sesame")}))[1];
  for (const weft_value options : {with_token("barley"), Dict({})}) {
    EXPECT_EQ(CodeOf(TryInvoke(0, "weft::connect_to_store", {host, port, Seconds(60), options})),
              WEFT_UNAUTHENTICATED);
  }
  const weft_value store =
      Invoke(0, "weft::connect_to_store", {host, port, Seconds(60), with_token("sesame")});
  EXPECT_EQ(Get<int64_t>(weft_int_get, Do("add", store, "k", {Int(2)})), 2);
}

// K2, K3, K4, K5, K6, K7, K9, K10, X28
TEST_F(StoreTest, RunsTheCollectives) {
  const weft_value store = Connect();
  const weft_value a = Rank(store, 0);
  const weft_value b = Rank(store, 1);
  Do("arrive", a, "barrier");
  Do("barrier", b, "barrier");
  Do("broadcast_send", b, "broadcast", {Bytes("all")});
  EXPECT_EQ(TextOf(Do("broadcast_receive", a, "broadcast")), "all");
  Do("gather_send", a, "gather", {Bytes("0")});
  EXPECT_THAT(Texts(Do("gather_receive", b, "gather", {Bytes("1")})), ElementsAre("0", "1"));
  EXPECT_EQ(TextOf(Do("scatter_send", a, "scatter", {List({Bytes("x"), Bytes("y")})})), "x");
  EXPECT_EQ(TextOf(Do("scatter_receive", b, "scatter")), "y");
  const weft_value gathered = Do("all_gather", a, "all", {Bytes("0")}, 0);
  const weft_value summed = Do("all_sum", a, "sum", {Int(-7)}, 0);
  EXPECT_EQ(Get<int64_t>(weft_int_get, Do("all_sum", b, "sum", {Int(2)})), -5);
  EXPECT_THAT(Texts(Do("all_gather", b, "all", {Bytes("1")})), ElementsAre("0", "1"));
  EXPECT_THAT(Texts(Await(gathered)), ElementsAre("0", "1"));
  EXPECT_EQ(Get<int64_t>(weft_int_get, Await(summed)), -5);

  EXPECT_THAT(MessageOf(TryInvoke(0, "weft::store_barrier", {a, String("late"), Seconds(1e-3)})),
              HasSubstr("missing ranks: 1"));
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::store_barrier", {a, String("late")})), WEFT_ALREADY_EXISTS);
  EXPECT_EQ(CodeOf(TryInvoke(0, "weft::store_collectives", {store, Int(2), Int(2)})),
            WEFT_INVALID_ARGUMENT);
  EXPECT_THAT(Items(Invoke(0, "weft::store_keys", {store})), ElementsAre());
  Do("arrive", a, "never joined");
  Invoke(0, "weft::store_remove_leftovers", {b});
  EXPECT_THAT(Items(Invoke(0, "weft::store_keys", {store})), ElementsAre());
}

}  // namespace
}  // namespace weft::capi
