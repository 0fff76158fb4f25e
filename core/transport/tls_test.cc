#include "core/base/log.h"
#include "core/net/acceptor.h"
#include "core/net/authority.h"
#include "core/net/host.h"
#include "core/transport/contact.h"
#include "core/transport/testing.h"

namespace weft::transport {
namespace {

NetworkOptions WithTls(NetworkOptions options, const net::TlsFiles& files,
                       net::Secret secret = {}) {
  options.security = {.secret = std::move(secret), .tls = net::Tls(files)};
  return options;
}

class TlsLinkTest : public PairingFixture {
 protected:
  const net::Authority authority_;
};
INSTANTIATE_TEST_SUITE_P(, TlsLinkTest, ::testing::ValuesIn(kEveryPairing),
                         ::testing::PrintToStringParamName());

TEST_P(TlsLinkTest, MessagesOfEverySizeArriveWithOrWithoutASecret) {
  for (const net::Secret& secret : {net::Secret(), net::Secret("sesame")}) {
    const auto [near, far] = Connect(Open(WithTls(options_, authority_.Issue(), secret)),
                                     Open(WithTls(options_, authority_.Issue(), secret)));
    std::vector<Message> messages = {{"bulk", Noise(9 * kMiB)}, {"rider", Noise(kMiB / 3)}};
    for (const size_t size : {1, 16375, 16376, 16377, 70000, 900000})
      messages.push_back({Noise(size)});
    for (const Message& message : messages) far->Send(message, Urgency::kSoon);
    ExpectDelivery(near, far, messages);
    ExpectArrival(near, messages);
    EXPECT_EQ(near->link->channel(), GetParam().channel);
  }
}

// X24
TEST_P(TlsLinkTest, AMismatchOpensNothingAndSaysTheFix) {
  SetLogger([](LogLevel, std::string_view) {});
  Network& guarded = Open(WithTls(options_, authority_.Issue()));
  EXPECT_THAT(ReasonForClosing(Dial(client_, guarded.address())),
              FailsWith(Code::kUnauthenticated, "only it has TLS", "WEFT_TLS_KEY"));
  EXPECT_THAT(ReasonForClosing(Dial(guarded, server_.address())),
              FailsWith(Code::kUnauthenticated, "only this worker has TLS"));
  if (name_ != "shm") {
    Network& stranger = Open(WithTls(options_, net::Authority().Issue()));
    EXPECT_THAT(ReasonForClosing(Dial(stranger, guarded.address())),
                FailsWith(Code::kUnauthenticated, "certificate"));
    // Knowing the address, token and all, is not enough.
    Contact contact = ValueOrThrow(Contact::Parse(guarded.address()));
    contact.tls = false;
    EXPECT_FALSE(ReasonForClosing(Dial(client_, contact.ToString())).ok());
  }
  SetLogger(nullptr);
  EXPECT_EQ(accepted_.size(), 0);
}

using TlsAloneTest = NetworkFixture;

TEST_F(TlsAloneTest, SharedMemoryIsOnlyForTheSameUser) {
  const NetworkOptions options = WithTls(Allowing({"shm", "tcp"}), net::Authority().Issue());
  ThrowIfError(options.security.tls.Check());
  Network& server = Open(options);
  EXPECT_EQ(Connect(Open(options), server).first->link->transport(), "shm");
  Network& client = Open(options);
  if (geteuid() != 0 || seteuid(1) != 0) GTEST_SKIP() << "it cannot become another user";
  SetLogger([](LogLevel, std::string_view) {});
  const EndPtr near = Dial(client, server.address());
  RunUntil([&] { return near->closed || !near->link->transport().empty(); });
  SetLogger(nullptr);
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_EQ(near->link->transport(), "tcp");
}

// Relays connections to one address, and keeps all that it sees.
class Tap {
 public:
  Tap(net::Reactor& reactor, const net::Address& target) : reactor_(reactor) {
    net::Fd listener = ValueOrThrow(net::Listen(net::Loopback()));
    address = ValueOrThrow(net::Address::OfSocket(listener));
    acceptor_.emplace(reactor, std::move(listener), [this, target](net::Fd near) {
      const net::Fd& from = sockets_.emplace_back(std::move(near));
      const net::Fd& to = sockets_.emplace_back(ValueOrThrow(net::StartConnect(target)));
      Pump(from, to);
      Pump(to, from);
    });
  }

  net::Address address;
  std::string seen;
  int connections() const { return static_cast<int>(sockets_.size() / 2); }

 private:
  void Pump(const net::Fd& from, const net::Fd& to) {
    net::Reactor::Watch& watch = watches_.emplace_back(reactor_, from.get(), [&](bool, bool) {
      std::array<char, 4096> bytes;
      // What the other socket has no room for is left where it is.
      const ssize_t size = recv(from.get(), bytes.data(), bytes.size(), MSG_PEEK);
      const iovec part{bytes.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
      const size_t sent = net::Send(to, &part, 1).value_or(0);
      if (sent > 0) seen.append(bytes.data(), net::Receive(from, bytes.data(), sent).value_or(0));
    });
    watch.Set(true, false);
  }

  net::Reactor& reactor_;
  std::list<net::Fd> sockets_;
  std::list<net::Reactor::Watch> watches_;
  std::optional<net::Acceptor> acceptor_;
};

using TappedTest = NetworkFixture;

// X24
TEST_F(TappedTest, NothingOnAnyLaneIsReadableWithTlsThoughAllIsWithout) {
  std::string weights;
  while (weights.size() < 3 * kMiB) weights += "the weights ";
  const net::Authority authority;
  for (const net::TlsFiles& files : {net::TlsFiles(), authority.Issue()}) {
    for (const char* channel : {"basic", "mpt"}) {
      const NetworkOptions options = WithTls(Allowing({"tcp"}, {channel}), files);
      Contact contact = ValueOrThrow(Contact::Parse(Open(options).address()));
      std::string& location = contact.routes.front().location;
      Tap tap(*reactor_, ValueOrThrow(net::Address::Parse(location)));
      location = tap.address.ToString();
      const EndPtr near = Dial(Open(options), contact.ToString());
      ExpectDelivery(near, NextAccepted(), {{"the envelope"}, {"large", weights}});
      EXPECT_GT(tap.connections(), 2);
      EXPECT_GT(tap.seen.size(), weights.size());
      for (const char* text : {"TNSRWEFT", "the envelope", "the weights"}) {
        EXPECT_EQ(tap.seen.find(text) != std::string::npos, files.key.empty()) << text;
      }
    }
  }
}

}  // namespace
}  // namespace weft::transport
