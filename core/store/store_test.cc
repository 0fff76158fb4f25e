#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <poll.h>

#include <future>
#include <map>
#include <thread>

#include "core/base/error.h"
#include "core/net/socket.h"
#include "core/store/protocol.h"
#include "core/store/server_session.h"
#include "core/store/store_server.h"
#include "core/store/tcp_store.h"
#include "core/tensor/testing.h"

namespace weft {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr char kHost[] = "127.0.0.1";
// Only turns a hang into a failure.
constexpr std::chrono::milliseconds kPatience = 30s;

// Messages are spelt out here, not encoded by the code under test, to pin the bytes on the wire.
std::string Byte(int value) { return {static_cast<char>(value)}; }
std::string Long(int64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
std::string Blob(const std::string& bytes) { return Long(std::ssize(bytes)) + bytes; }
std::string Validate() { return Byte(0) + "\xCE\xF7\x85\x3C"; }
std::string Ping() { return Byte(13) + "ping"; }
std::string WaitFor(const std::string& key) { return Byte(6) + Long(1) + Blob(key); }

net::Address Loopback(int port) { return ValueOrThrow(net::Address::Resolve(kHost, port)).front(); }
int PortOf(const net::Fd& socket) { return ValueOrThrow(net::Address::OfSocket(socket)).port(); }

void Await(const net::Fd& socket, short events) {
  pollfd watched{socket.get(), events, 0};
  if (poll(&watched, 1, kPatience.count()) != 1) throw std::runtime_error("a socket stayed silent");
}

// One end of a connection that says exactly what the test tells it to.
class Wire {
 public:
  static Wire To(int port) { return Wire(ValueOrThrow(net::StartConnect(Loopback(port)))); }
  static Wire From(const net::Fd& listener) {
    Await(listener, POLLIN);
    return Wire(ValueOrThrow(net::Accept(listener)));
  }

  void Say(std::string bytes) const {
    for (size_t sent = 0; sent < bytes.size();) {
      Await(socket_, POLLOUT);
      const iovec rest{&bytes[sent], bytes.size() - sent};
      sent += ValueOrThrow(net::Send(socket_, &rest, 1));
    }
  }
  // Fewer than `size` bytes if the other end hangs up.
  std::string Hear(size_t size) const {
    std::string bytes(size, '\0');
    for (size_t filled = 0; filled < size;) {
      Await(socket_, POLLIN);
      const auto received = net::Receive(socket_, &bytes[filled], size - filled);
      if (!received.ok()) return bytes.substr(0, filled);
      filled += *received;
    }
    return bytes;
  }
  // The ping proves that the server has handled `requests` and has said nothing more.
  void Expect(const std::string& requests, const std::string& replies) const {
    Say(requests + Ping());
    EXPECT_EQ(Hear(replies.size() + 4), replies + "ping");
  }

 private:
  explicit Wire(net::Fd socket) : socket_(std::move(socket)) {}
  net::Fd socket_;
};

struct StoreTest : testing::Test {
  Wire Client() const {
    Wire wire = Wire::To(port);
    wire.Expect(Validate(), "");
    return wire;
  }

  std::unique_ptr<StoreServer> server = ValueOrThrow(StoreServer::Start(kHost, 0));
  const int port = server->port();
  const std::string address = Loopback(port).ToString();
  const std::shared_ptr<Store> store = ValueOrThrow(ConnectToStore(kHost, port, kPatience));
};

// K1
TEST_F(StoreTest, PrefixesAreSpeltAsPyTorchsAre) {
  ThrowIfError(WithPrefix("inner", WithPrefix("outer", store))->Set("k", "3"));
  Client().Expect(Byte(3) + Blob("/outer/inner/k") + Byte(1) + Blob("init/") + Blob("1"),
                  Blob("3"));
  EXPECT_THAT(store->Keys().value(), ElementsAre("outer/inner/k"));
}

TEST_F(StoreTest, ALostStoreIsNamed) {
  server.reset();
  EXPECT_THAT(store->Set("k", "v"), FailsWith(Code::kUnavailable, address));
  EXPECT_THAT(store->Add("k", 1).status(), FailsWith(Code::kUnavailable, address));
}

TEST_F(StoreTest, APortInUseIsNamed) {
  const absl::Status status = StoreServer::Start(kHost, port).status();
  EXPECT_THAT(status, FailsWith(Code::kAlreadyExists, address));
  EXPECT_THAT(Describe(status), HasSubstr("MASTER_PORT"));
}

// X23
TEST_F(StoreTest, ListensOnlyOnTheAddressGiven) {
  EXPECT_THAT(ConnectToStore("127.0.0.2", port, 0s).status(),
              FailsWith(Code::kDeadlineExceeded, "refused"));
}

TEST_F(StoreTest, ServesAppendsCountsAndListings) {
  const Wire client = Client();
  client.Expect(Byte(3) + Blob("k"), Blob(""));
  client.Expect(Byte(9) + Blob("k") + Blob("ab") + Byte(9) + Blob("k") + Blob("c"), "");
  client.Expect(Byte(10) + Long(2) + Blob("k") + Blob("none"), Blob("abc") + Blob(""));
  client.Expect(Byte(14) + Blob("queue") + Blob("unlisted"), "");
  client.Expect(Byte(7) + Byte(17), Long(1) + Long(1) + Blob("k"));
}

TEST_F(StoreTest, APushWakesOneWaiter) {
  const Wire first = Client();
  const Wire second = Client();
  const Wire pusher = Client();
  first.Expect(WaitFor("q"), "");
  second.Expect(WaitFor("q"), "");
  pusher.Expect(Byte(14) + Blob("q") + Blob("a"), "");
  first.Expect("", Byte(0));
  second.Expect("", "");
  pusher.Expect(Byte(14) + Blob("q") + Blob("b") + Byte(16) + Blob("q"), Long(2));
  second.Expect("", Byte(0));
  const std::string pop = Byte(15) + Blob("q");
  const std::string check = Byte(5) + Long(1) + Blob("q");
  first.Expect(check + pop + pop, Byte(0) + Long(2) + Blob("a") + Long(1) + Blob("b"));
  first.Expect(check + pop, Byte(1) + Long(0));
}

TEST_F(StoreTest, ABarrierOpensForAllAtOnce) {
  const std::string arrive = Byte(18) + Blob("gate") + Long(3);
  const Wire first = Client();
  const Wire second = Client();
  first.Expect(arrive, "");
  second.Expect(arrive, "");
  first.Expect("", "");
  Client().Expect(arrive, Byte(0));
  first.Expect("", Byte(0));
  second.Expect(arrive, Byte(0) + Byte(0));
}

TEST_F(StoreTest, AWaitNeedsEveryKeyAndEndsWhenCancelledOrClosed) {
  const Wire client = Client();
  const auto set = [](const char* key) { return Byte(1) + Blob(key) + Blob("v"); };
  client.Expect(Byte(6) + Long(3) + Blob("a") + Blob("b") + Blob("a") + set("a"), "");
  client.Expect(set("b"), Byte(0));
  Client().Expect(WaitFor("c"), "");
  client.Expect(WaitFor("c") + Byte(12), Byte(1));
  client.Expect(set("c"), "");
}

TEST_F(StoreTest, BadInputClosesThatConnectionAlone) {
  const Wire half_sent = Client();
  half_sent.Say(Byte(1) + Blob("half") + Long(4) + "va");
  const std::string largest_sum = Byte(1) + Blob("n") + Blob("9223372036854775807");
  for (const std::string& junk : {
           std::string("GET / HTTP/1.1\r\n\r\n"),
           Ping(),
           Byte(0) + "nope",
           Validate() + Byte(19),
           Validate() + Byte(3) + Long(-1),
           Validate() + Byte(3) + Long(8193),
           Validate() + Byte(1) + Blob("k") + Long((8 << 20) + 1),
           Validate() + Byte(11) + Long(int64_t{1} << 40),
           Validate() + largest_sum + Byte(4) + Blob("n") + Long(1),
       }) {
    const Wire stranger = Wire::To(port);
    stranger.Say(junk);
    EXPECT_EQ(stranger.Hear(1), "") << testing::PrintToString(junk);
  }
  half_sent.Expect("ue" + Byte(3) + Blob("half"), Blob("vaue"));
}

TEST_F(StoreTest, AClientThatDoesNotReadStallsOnlyItself) {
  ThrowIfError(store->Set("big", std::string(store::kMaxValueBytes, 'v')));
  constexpr int kCopies = 100'000;  // Far more than memory could hold.
  std::string request = Byte(10) + Long(kCopies);
  for (int i = 0; i < kCopies; ++i) request += Blob("/big");
  const Wire greedy = Client();
  greedy.Say(request + Byte(1) + Blob("/held back") + Blob("v"));
  EXPECT_EQ(greedy.Hear(8), Long(store::kMaxValueBytes));
  EXPECT_FALSE(store->Check({"held back"}).value());
}

TEST_F(StoreTest, QueuedRepliesAreSentBeforeTheServerEnds) {
  const std::string big(store::kMaxValueBytes, 'v');
  ThrowIfError(store->Set("big", big));
  const Wire client = Client();
  client.Say(Byte(3) + Blob("/big"));
  EXPECT_EQ(client.Hear(8), Long(std::ssize(big)));
  const std::jthread stopper([this] { server.reset(); });
  EXPECT_TRUE(client.Hear(big.size() + 1) == big);
}

TEST(ServerSessionTest, EndsAClientThatStallsButNotOneThatIdlesOrWaits) {
  const std::shared_ptr<net::Reactor> reactor = ValueOrThrow(net::Reactor::Create());
  const net::Fd listener = ValueOrThrow(net::Listen(Loopback(0)));
  store::KeyValueTable table;
  table.Set("big", absl::Cord(std::string(store::kMaxValueBytes, 'v')));
  std::string gets;
  for (int i = 0; i < 8; ++i) gets += Byte(3) + Blob("big");
  std::map<std::string, std::unique_ptr<store::ServerSession>> sessions;
  std::vector<Wire> clients;
  for (const auto& [name, says] : std::vector<std::pair<std::string, std::string>>{
           {"idles", Ping()},
           {"waits", WaitFor("never")},
           {"half sent", Byte(1) + Blob("k") + Long(4) + "va"},
           {"never reads", gets}}) {
    clients.push_back(Wire::To(PortOf(listener)));
    clients.back().Say(Validate() + says);
    Await(listener, POLLIN);
    sessions[name] = std::make_unique<store::ServerSession>(
        *reactor, net::StreamOver(ValueOrThrow(net::Accept(listener))), table, 1ms,
        [&sessions, ended = name](auto*) { sessions.erase(ended); });
  }
  const TimePoint deadline = reactor->Now() + kPatience;
  while (sessions.size() > 2 && reactor->Now() < deadline) reactor->Sleep(deadline);
  EXPECT_THAT(sessions, ElementsAre(testing::Key("idles"), testing::Key("waits")));
  EXPECT_EQ(clients[2].Hear(1), "");
}

TEST(RequestParserTest, TakesBytesInAnyPieces) {
  store::RequestParser parser;
  std::vector<store::Request> requests;
  const std::string pairs = Blob("a") + Blob("1") + Blob("b") + Blob("");
  for (const char byte : Validate() + Byte(5) + Long(0) + Byte(11) + Long(2) + pairs) {
    parser.Feed({&byte, 1});
    if (auto request = ValueOrThrow(parser.Next())) requests.push_back(*std::move(request));
  }
  ASSERT_EQ(requests.size(), 3);
  EXPECT_THAT(requests[1].keys, ElementsAre());
  EXPECT_THAT(requests[2].keys, ElementsAre("a", "b"));
  EXPECT_THAT(requests[2].values, ElementsAre("1", ""));
}

TEST(ConnectTest, WaitsForAStoreThatIsNotUpYet) {
  const net::Fd reserved = ValueOrThrow(net::ReserveLoopbackPort());
  const int port = PortOf(reserved);
  auto early = std::async(std::launch::async, ConnectToStore, kHost, port, kPatience, std::nullopt);
  EXPECT_THAT(ConnectToStore(kHost, port, 5ms).status(),
              FailsWith(Code::kDeadlineExceeded, Loopback(port).ToString()));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(
      absl::IsCancelled(ConnectToStore(kHost, port, {kNoLimit, stop.get_token()}).status()));
  const auto server = ValueOrThrow(StoreServer::Start(kHost, port));
  EXPECT_EQ(ValueOrThrow(early.get())->Add("k", 3).value(), 3);
}

// The test plays the server.
struct ScriptedServerTest : testing::Test {
  auto StartConnecting() const {
    return std::async(std::launch::async, ConnectToStore, kHost, port, kPatience, std::nullopt);
  }
  Wire Connect() {
    auto connecting = StartConnecting();
    Wire wire = Wire::From(listener);
    EXPECT_EQ(wire.Hear(6), Validate() + Byte(13));
    wire.Say(wire.Hear(4));
    store = ValueOrThrow(connecting.get());
    return wire;
  }

  const net::Fd listener = ValueOrThrow(net::Listen(Loopback(0)));
  const int port = PortOf(listener);
  std::unique_ptr<Store> store;
};

TEST_F(ScriptedServerTest, ASilentListenerIsNoStore) {
  EXPECT_THAT(ConnectToStore(kHost, port, 0s).status(),
              FailsWith(Code::kFailedPrecondition, "as a store"));
}

TEST_F(ScriptedServerTest, AWebServerIsNoStore) {
  auto connecting = StartConnecting();
  const Wire wire = Wire::From(listener);
  wire.Say("HTTP/1.1 400 Bad Request\r\n\r\n");
  EXPECT_THAT(connecting.get().status(), FailsWith(Code::kFailedPrecondition, "as a store"));
}

TEST_F(ScriptedServerTest, LosingTheStoreEndsAWait) {
  std::future<absl::Status> waiting;
  {
    const Wire wire = Connect();
    waiting = std::async(std::launch::async, [this] { return store->Wait({"k"}, kNoLimit); });
    EXPECT_EQ(wire.Hear(WaitFor("/k").size()), WaitFor("/k"));
  }
  EXPECT_THAT(waiting.get(), FailsWith(Code::kUnavailable, Loopback(port).ToString()));
}

TEST_F(ScriptedServerTest, AWaitThatEndsAsItIsCancelledSucceeds) {
  const Wire wire = Connect();
  auto waiting = std::async(std::launch::async, [this] { return store->Wait({"k"}, 0s); });
  EXPECT_EQ(wire.Hear(WaitFor("/k").size() + 1), WaitFor("/k") + Byte(12));
  wire.Say(Byte(0) + Byte(1) + Long(42));
  EXPECT_TRUE(waiting.get().ok());
  EXPECT_EQ(store->Add("k", 1).value(), 42);
}

TEST_F(ScriptedServerTest, AWaitIsOneRequestAndStopsWithoutTheServersHelp) {
  const Wire wire = Connect();
  std::stop_source stop;
  auto waiting = std::async(std::launch::async, [&] {
    return store->Wait({"k"}, {kNoLimit, stop.get_token()});
  });
  EXPECT_EQ(wire.Hear(WaitFor("/k").size()), WaitFor("/k"));
  stop.request_stop();
  EXPECT_THAT(waiting.get(), FailsWith(Code::kCancelled, "/k"));
  EXPECT_EQ(wire.Hear(1), "");
}

TEST_F(ScriptedServerTest, AFrozenStoreIsGivenUpSoonAfterAWaitExpires) {
  const Wire wire = Connect();
  EXPECT_THAT(store->Wait({"k"}, 1ms),
              FailsWith(Code::kUnavailable, "when a wait ran out of time"));
  // It asked to cancel, and then hung up.
  EXPECT_EQ(wire.Hear(100), WaitFor("/k") + Byte(12));
}

TEST_F(ScriptedServerTest, AStopDoesNotWaitForAFrozenStoreToCancel) {
  const Wire wire = Connect();
  std::stop_source stop;
  auto waiting = std::async(std::launch::async, [&] {
    return store->Wait({"k"}, {0s, stop.get_token()});
  });
  EXPECT_EQ(wire.Hear(WaitFor("/k").size() + 1), WaitFor("/k") + Byte(12));
  stop.request_stop();
  EXPECT_THAT(waiting.get(), FailsWith(Code::kCancelled, "/k"));
}

TEST_F(ScriptedServerTest, AHugeReplyIsRefused) {
  const Wire wire = Connect();
  wire.Say(Long(int64_t{1} << 50));
  EXPECT_THAT(store->CompareSet("k", "", "v").status(),
              FailsWith(Code::kUnavailable, "the limit is"));
}

}  // namespace
}  // namespace weft
