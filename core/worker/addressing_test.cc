// What needs a second host is in tests/hosts.

#include "core/worker/addressing.h"

#include <gtest/gtest.h>

#include "core/store/store_server.h"
#include "core/tensor/testing.h"
#include "core/worker/resolution.h"
#include "core/worker/worker.h"

namespace weft {
namespace {

// "BIND ADVERTISED" for a worker that reached its store at `store`.
std::string Placed(const WorkerOptions& given, const std::string& store = "127.0.0.1:1") {
  const WorkerOptions options = Resolve(given);
  const transport::Placement placement = ValueOrThrow(
      ValueOrThrow(Addressing::For(options)).PlaceWorker(ValueOrThrow(net::Address::Parse(store))));
  return placement.bind.ToString() + " " + placement.Advertised(placement.bind).ToString();
}

// X23
TEST(AddressingTest, AStoreOnLoopbackKeepsTheWorkerThere) {
  EXPECT_EQ(Placed({}), "127.0.0.1:0 127.0.0.1:0");
  EXPECT_EQ(Placed({.store_host = "localhost", .token = "s"}), "127.0.0.1:0 127.0.0.1:0");
  EXPECT_EQ(Placed({.store_host = "node0"}, "127.0.1.1:1"), "127.0.0.1:0 127.0.0.1:0");
}

TEST(AddressingTest, AHostNameThatIsLoopbackHereIsLeftToThePeers) {
  const std::string everywhere = net::Wildcard(7).ToString();
  EXPECT_EQ(Placed({.store_host = "node0", .token = "s", .port = 7}, "127.0.1.1:1"),
            everywhere + " " + everywhere);
}

TEST(AddressingTest, BindAndAdvertiseTakeAddressesAndInterfaces) {
  EXPECT_EQ(Placed({.bind = " LO:7"}), "127.0.0.1:7 127.0.0.1:7");
  EXPECT_EQ(Placed({.advertise = "127.0.0.9"}), "127.0.0.9:0 127.0.0.9:0");
  EXPECT_EQ(Placed({.bind = "lo:7", .advertise = "tcp://[2001:db8::1]:9"}),
            "127.0.0.1:7 [2001:db8::1]:9");
  EXPECT_EQ(Placed({.advertise = "203.0.113.1", .port = 7}),
            net::Wildcard(7).ToString() + " 203.0.113.1:7");
  WEFT_EXPECT_ERROR(Placed({.bind = "203.0.113.1"}), kInvalidArgument, "WEFT_BIND", "not this host",
                    "lo (127.0.0.1)", "WEFT_ADVERTISE");
  WEFT_EXPECT_ERROR(Placed({.advertise = "0.0.0.0"}), kInvalidArgument, "WEFT_ADVERTISE", "dial");
}

TEST(AddressingTest, AWorkerWithASecretTakesAPlainStoreOnlyIfTold) {
  const auto store = ValueOrThrow(StoreServer::Start("127.0.0.1", 0));
  const auto member = [&](const char* name, const char* token, bool plain_store) {
    return WorkerOptions{
        .name = name, .store_port = store->port(), .token = token, .plain_store = plain_store};
  };
  WEFT_EXPECT_ERROR(Worker::Join(member("a", "right", false)), kUnauthenticated, "PLAIN_STORE");
  Worker first(member("a", "right", true));
  first.Start();
  Worker::Join(member("b", "right", true)).Shutdown();
  // The store lets it in, but the members do not.
  WEFT_EXPECT_ERROR(Worker::Join(member("c", "wrong", true)), kUnauthenticated, "another secret");
}

}  // namespace
}  // namespace weft
