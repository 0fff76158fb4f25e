#include "core/base/log.h"
#include "core/transport/contact.h"
#include "core/transport/testing.h"

namespace weft::transport {
namespace {

NetworkOptions WithSecret(NetworkOptions options, net::Secret secret) {
  options.security.secret = std::move(secret);
  return options;
}

class SecretTest : public PairingFixture {
 protected:
  SocketNetwork& guarded_ = Open(WithSecret(options_, "sesame"));
};
INSTANTIATE_TEST_SUITE_P(, SecretTest, ::testing::ValuesIn(kEveryPairing),
                         ::testing::PrintToStringParamName());

TEST_P(SecretTest, TheSameSecretOpensEveryLane) {
  const auto ends = Connect(Open(WithSecret(options_, "sesame")), guarded_);
  ExpectBothLanesWork(ends);
  ExpectDelivery(ends.first, ends.second, {{"large", Noise(kMiB)}});
  EXPECT_EQ(ends.first->link->channel(), GetParam().channel);
  ExpectBothLanesWork(Connect(guarded_, guarded_));
}

// X24
TEST_P(SecretTest, AMismatchEitherWayOpensNothingAndSaysTheFix) {
  std::vector<std::string> log;
  SetLogger([&](LogLevel, std::string_view text) { log.emplace_back(text); });
  const auto keeps_secrets = ::testing::Not(::testing::ContainsRegex("sesame|barley"));
  const auto expect_refusal = [&](Network& from, const Network& to, const char* why) {
    const EndPtr near = Dial(from, to.address());
    near->Send({"unheard"});
    EXPECT_THAT(ReasonForClosing(near), FailsWith(Code::kUnauthenticated, why, "WEFT_TOKEN"));
    EXPECT_THAT(Describe(near->reason), keeps_secrets);
  };
  expect_refusal(Open(WithSecret(options_, "barley")), guarded_, "another secret");
  expect_refusal(client_, guarded_, "wants a secret");
  expect_refusal(guarded_, server_, "has no secret");
  SetLogger(nullptr);
  EXPECT_EQ(accepted_.size(), 0);
  // Once from each of the two that refused.
  EXPECT_THAT(log, ::testing::AllOf(::testing::SizeIs(2),
                                    ::testing::Each(::testing::HasSubstr("refused a peer"))));
  EXPECT_THAT(log, ::testing::Each(keeps_secrets));
}

class PlacementTest : public NetworkFixture {
 protected:
  static net::Address At(const std::string& text) {
    return ValueOrThrow(net::Address::Parse(text));
  }
  static NetworkOptions Placed(const Placement& placement) {
    NetworkOptions options = Allowing({"shm", "tcp"}, {"cma", "mpt"});
    options.placement = placement;
    return options;
  }
  static net::Address TcpAddress(const Network& network) {
    return At(ValueOrThrow(Contact::Parse(network.address())).routes.back().location);
  }
};

TEST_F(PlacementTest, AFixedPortCarriesEverything) {
  const net::Fd reserved = ValueOrThrow(net::ReserveLoopbackPort());
  const net::Address fixed = ValueOrThrow(net::Address::OfSocket(reserved));
  Network& server = Open(Placed({.bind = fixed}));
  EXPECT_EQ(TcpAddress(server).ToString(), fixed.ToString());
  const auto ends = Connect(Open(Allowing({"tcp"}, {"mpt"})), server);
  ExpectDelivery(ends.first, ends.second, {{"large", Noise(kMiB)}});
  EXPECT_EQ(ends.first->link->channel(), "mpt");
  // Shared memory alone would leave the worker out of reach of other hosts.
  EXPECT_THAT(OpenNetwork(reactor_, Placed({.bind = fixed})).status(),
              FailsWith(Code::kAlreadyExists, std::to_string(fixed.port()), "WEFT_PORT"));
  EXPECT_GT(TcpAddress(Open(Placed({.bind = fixed, .last_port = 65535}))).port(), fixed.port());
}

TEST_F(PlacementTest, TheAdvertisedAddressMayDiffer) {
  const net::Address told = TcpAddress(Open(Placed({.advertise = At("127.0.0.9:0")})));
  EXPECT_EQ(told.host(), "127.0.0.9");
  EXPECT_NE(told.port(), 0);
  EXPECT_EQ(TcpAddress(Open(Placed({.advertise = At("[::1]:7")}))).ToString(), "[::1]:7");
}

// X23
TEST_F(PlacementTest, WithNoSecretNoTransportLeavesLoopback) {
  for (const char* transport : {"tcp", "uv"}) {
    NetworkOptions options = Allowing({"shm", transport});
    options.placement.bind = At("0.0.0.0:0");
    EXPECT_THAT(OpenNetwork(reactor_, options).status(),
                FailsWith(Code::kUnauthenticated, "WEFT_TOKEN", "WEFT_INSECURE"));
  }
}

TEST_F(PlacementTest, APeersAddressIsReadFromWhereThisWorkerStands) {
  const Placement here{.store = At("10.0.0.1:29500")};
  EXPECT_EQ(ValueOrThrow(here.Locate("10.0.0.2:7", false)), "10.0.0.2:7");
  EXPECT_EQ(ValueOrThrow(here.Locate("[::]:7", false)), "10.0.0.1:7");
  EXPECT_EQ(ValueOrThrow(here.Locate("[::]:7", true)), "127.0.0.1:7");
  EXPECT_EQ(ValueOrThrow(here.Locate("@name", true)), "@name");
  EXPECT_THAT(here.Locate("@name", false).status(), FailsWith(Code::kFailedPrecondition, "tcp"));
  for (const char* location : {"127.0.1.1:7", "[::1]:7", "0.0.0.0:7"}) {
    EXPECT_THAT(Placement().Locate(location, false).status(),
                FailsWith(Code::kFailedPrecondition, "another host", "WEFT_BIND"));
  }
}

}  // namespace
}  // namespace weft::transport
