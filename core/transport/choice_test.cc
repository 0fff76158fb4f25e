// How a pair of workers chooses a transport and a channel, and what it does without the best.

#include <sys/syscall.h>
#include <tensorpipe/channel/basic/factory.h>
#include <tensorpipe/channel/context.h>

#include <csignal>
#include <thread>

#include "core/base/log.h"
#include "core/transport/channel.h"
#include "core/transport/contact.h"
#include "core/transport/testing.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <class Entry>
std::vector<std::string> Names(const absl::StatusOr<std::vector<Entry>>& entries) {
  std::vector<std::string> names;
  for (const Entry& entry : ValueOrThrow(entries)) names.push_back(entry.name);
  return names;
}

class ChoiceTest : public NetworkFixture {
 protected:
  ChoiceTest() {
    SetLogger([this](LogLevel, std::string_view message) { log_.emplace_back(message); });
  }
  ~ChoiceTest() override { SetLogger(nullptr); }

  // What a new link uses once tensors have crossed it, which both ends must agree on.
  std::string Chosen(Network& from, const std::string& address) {
    const EndPtr near = Dial(from, address);
    RunUntil([&] { return near->closed || !near->link->transport().empty(); });
    ThrowIfError(near->reason);
    const EndPtr far = NextAccepted();
    ExpectBothLanesWork({near, far});
    EXPECT_EQ(near->link->transport(), far->link->transport());
    EXPECT_EQ(near->link->channel(), far->link->channel());
    return near->link->transport() + " " + near->link->channel();
  }
  std::string Chosen(const NetworkOptions& from, const NetworkOptions& to) {
    return Chosen(Open(from), Open(to).address());
  }

  // A network's address, with its first route changed.
  static std::string Rerouted(Network& network, const std::function<void(Contact::Route&)>& edit) {
    Contact contact = ValueOrThrow(Contact::Parse(network.address()));
    edit(contact.routes.front());
    return contact.ToString();
  }

  std::vector<std::string> log_;
};

// M10
TEST(RegistryTest, AListFiltersAndPriorityOrders) {
  TransportRegistry transports;
  EXPECT_THAT(Names(transports.Select({})), ElementsAre("shm", "tcp"));
  EXPECT_THAT(Names(transports.Select({"tcp", "ibv", "shm", "tcp"})),
              ElementsAre("shm", "ibv", "tcp"));
  EXPECT_EQ(transports.SetPriority("tcp", 201), absl::OkStatus());
  EXPECT_THAT(Names(transports.Select({})), ElementsAre("tcp", "shm"));
  EXPECT_THAT(Names(TransportRegistry().Select({})), ElementsAre("shm", "tcp"));
  EXPECT_THAT(Names(ChannelRegistry().Select({"basic", "mpt", "cma"})),
              ElementsAre("cma", "mpt", "basic"));
}

// M10
TEST(RegistryTest, BadNamesAndEntriesAreRefused) {
  EXPECT_THAT(TransportRegistry().Select({"tcp", "uv"}).status(),
              FailsWith(Code::kInvalidArgument, "transport \"uv\"", "shm, tcp, ibv"));
  EXPECT_THAT(ChannelRegistry().Select({"xth"}).status(),
              FailsWith(Code::kInvalidArgument, "channel \"xth\"", "basic", "cma", "mpt"));
  ChannelRegistry channels = Allowing({}).channel_registry;
  EXPECT_EQ(channels.Select({"xth"}).status(), absl::OkStatus());
  for (const std::string name : {"", "two words", "a=b", "+a"}) {
    EXPECT_THAT(channels.Add({.name = name, .create = tp::channel::basic::create}),
                FailsWith(Code::kInvalidArgument, "name"));
  }
  EXPECT_THAT(channels.Add({.name = "basic", .create = tp::channel::basic::create}),
              FailsWith(Code::kAlreadyExists, "\"basic\""));
  EXPECT_THAT(channels.Add({.name = "hollow"}), FailsWith(Code::kInvalidArgument, "create"));
  EXPECT_THAT(channels.SetPriority("none", 1), FailsWith(Code::kInvalidArgument, "\"none\""));
}

// M10
TEST_F(ChoiceTest, BadOptionsOpenNothing) {
  for (const NetworkOptions& options :
       {NetworkOptions{.transports = {"udp"}}, NetworkOptions{.channels = {"pigeon"}},
        NetworkOptions{.handshake_timeout = Duration::zero()}}) {
    EXPECT_EQ(OpenNetwork(reactor_, options).status().code(), Code::kInvalidArgument);
  }
}

// M11
TEST_F(ChoiceTest, TheBestThatBothAllowIsChosenInSilence) {
  const NetworkOptions all = Allowing({"tcp", "uv", "shm"}, {"basic", "mpt", "cma"});
  EXPECT_EQ(Chosen({}, {}), "shm basic");
  EXPECT_EQ(Chosen({}, {.transports = {"tcp"}}), "tcp basic");
  EXPECT_EQ(Chosen(all, all), "shm cma");
  EXPECT_EQ(Chosen(all, Allowing({"shm"})), "shm basic");
  EXPECT_EQ(Chosen(Allowing({"shm"}), all), "shm basic");
  EXPECT_EQ(Chosen(all, Allowing({"tcp"}, {"cma", "mpt"})), "tcp mpt");
  EXPECT_EQ(Chosen(Allowing({"tcp", "uv"}, {"basic", "mpt"}), all), "uv basic");
  EXPECT_THAT(log_, IsEmpty());
}

// M11
TEST_F(ChoiceTest, ThePrioritiesOfTheEndThatDialsDecide) {
  const NetworkOptions usual = Allowing({"shm", "tcp"}, {"basic", "cma", "xth"});
  NetworkOptions changed = usual;
  ThrowIfError(changed.transport_registry.SetPriority("tcp", 1000));
  ThrowIfError(changed.channel_registry.SetPriority("basic", 1000));
  EXPECT_EQ(Chosen(changed, usual), "tcp basic");
  EXPECT_EQ(Chosen(usual, changed), "shm cma");
}

// M11
TEST_F(ChoiceTest, NoCommonTransportNamesBothSides) {
  EXPECT_THAT(ReasonForClosing(Dial(Open(Allowing({"shm"})), Open(Allowing({"tcp"})).address())),
              FailsWith(Code::kFailedPrecondition, "it allows tcp", "this worker shm"));
}

TEST_F(ChoiceTest, NoCommonChannelLeavesTheBasicOne) {
  EXPECT_EQ(Chosen(Allowing({"tcp"}, {"cma", "mpt"}), Allowing({"tcp"}, {"cma"})), "tcp basic");
  EXPECT_THAT(log_, ElementsAre(AllOf(HasSubstr("\"cma\""), HasSubstr("needs transport \"shm\"")),
                                AllOf(HasSubstr("\"mpt\""), HasSubstr("does not offer"))));
}

TEST_F(ChoiceTest, AnAddressThatCannotBeUsedSaysWhy) {
  Network& network = Open(Allowing({"tcp"}));
  const auto refusal = [&](const std::string& text) {
    return ReasonForClosing(Dial(network, text));
  };
  EXPECT_THAT(refusal("nonsense"), FailsWith(Code::kInvalidArgument, "malformed"));
  EXPECT_THAT(refusal(network.address() + " tcp"), FailsWith(Code::kInvalidArgument, "malformed"));
  EXPECT_THAT(refusal(Rerouted(network, [](auto& route) { route.location = "localhost:1"; })),
              FailsWith(Code::kInvalidArgument, "localhost:1"));
  Contact elsewhere = ValueOrThrow(Contact::Parse(network.address()));
  elsewhere.host = "elsewhere";
  EXPECT_THAT(refusal(elsewhere.ToString()), FailsWith(Code::kFailedPrecondition, "another host"));
}

TEST_F(ChoiceTest, InfinibandIsLeftOutOnAHostWithoutIt) {
  const absl::StatusOr<std::shared_ptr<SocketNetwork>> alone =
      OpenNetwork(reactor_, Allowing({"ibv"}));
  if (alone.ok()) GTEST_SKIP() << "this host has InfiniBand";
  EXPECT_THAT(alone.status(), FailsWith(Code::kFailedPrecondition, "\"ibv\"", "no other"));
  Network& network = Open(Allowing({"ibv", "tcp"}));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Chosen(network, network.address()), "tcp basic");
  EXPECT_THAT(log_, ElementsAre(AllOf(HasSubstr("transport \"ibv\""), HasSubstr("hardware"))));
}

TEST_F(ChoiceTest, APluginThatCannotBeMadeIsLeftOut) {
  NetworkOptions options;
  ThrowIfError(
      options.transport_registry.Add({.name = "throws",
                                      .priority = 999,
                                      .create = []() -> std::shared_ptr<tp::transport::Context> {
                                        throw std::runtime_error("no adapter");
                                      }}));
  ThrowIfError(options.transport_registry.Add({.name = "lost",
                                               .priority = 998,
                                               .create = tp::transport::uv::create,
                                               .listen_address = "not an address"}));
  ThrowIfError(options.channel_registry.Add(
      {.name = "null", .priority = 999, .create = [] { return nullptr; }}));
  options.channels = {"null", "basic"};
  Network& network = Open(options);
  EXPECT_EQ(Chosen(network, network.address()), "shm basic");
  EXPECT_THAT(log_, ElementsAre(HasSubstr("no adapter"), HasSubstr("\"lost\""),
                                HasSubstr("channel \"null\"")));
}

TEST_F(ChoiceTest, AChannelThatFailsLaterCostsOnlyItsLink) {
  NetworkOptions options = Allowing({"shm"}, {"flaky"});
  bool broken = false;
  ThrowIfError(options.channel_registry.Add({.name = "flaky", .create = [&] {
                                               if (broken) throw std::runtime_error("gave up");
                                               return tp::channel::basic::create();
                                             }}));
  Network& network = Open(options);
  const auto [near, far] = Connect(network, network);
  broken = true;
  near->Send({"call", "tensor"});
  EXPECT_THAT(ReasonForClosing(near).ToString() + ReasonForClosing(far).ToString(),
              HasSubstr("gave up"));
  broken = false;
  EXPECT_EQ(Chosen(network, network.address()), "shm flaky");
}

TEST_F(ChoiceTest, APluginInAnotherDomainIsPassedOver) {
  Network& network = Open(Allowing({"uv", "tcp"}, {"xth", "basic"}));
  Contact contact = ValueOrThrow(Contact::Parse(network.address()));
  contact.routes.front().domain = contact.channels.front().domain = "some other place";
  for (int i = 0; i < 2; ++i) EXPECT_EQ(Chosen(network, contact.ToString()), "tcp basic");
  EXPECT_THAT(log_, ElementsAre(HasSubstr("transport \"uv\""), HasSubstr("channel \"xth\"")));
}

TEST_F(ChoiceTest, AnAdapterThatNeverAnswersIsGivenUpForTheNext) {
  const net::Fd silent = ValueOrThrow(net::Listen(ValueOrThrow(kTcp.listen_address())));
  const auto to_silence = [&](Contact::Route& route) {
    route.location = ValueOrThrow(net::Address::OfSocket(silent)).ToString();
  };
  for (const auto limit : {&NetworkOptions::handshake_timeout, &NetworkOptions::fallback_timeout}) {
    NetworkOptions options = Allowing({"uv", "tcp"});
    options.*limit = std::chrono::milliseconds(100);
    Network& network = Open(options);
    // On a stalled machine the good route can time out too.
    EndPtr near;
    do {
      near = Dial(network, Rerouted(network, to_silence));
      RunUntil([&] { return near->closed || !near->link->transport().empty(); });
    } while (absl::IsDeadlineExceeded(near->reason));
    EXPECT_EQ(near->link->transport(), "tcp");
    EXPECT_THAT(std::exchange(log_, {}),
                ElementsAre("transport \"uv\" cannot be used (no answer came within 100ms); "
                            "using \"tcp\""));
  }
}

TEST_F(ChoiceTest, AHandshakeThatIsNeverAnsweredEnds) {
  for (const std::string transport : {"shm", "tcp", "uv"}) {
    NetworkOptions options = Allowing({transport});
    options.handshake_timeout = std::chrono::milliseconds(10);
    const auto never_served = ValueOrThrow(OpenNetwork(reactor_, options));
    const EndPtr near = Dial(Open(options), never_served->address());
    near->Send({"lost", "tensor"});
    EXPECT_THAT(ReasonForClosing(near), FailsWith(Code::kDeadlineExceeded, "10ms"));
    EXPECT_EQ(near->link->transport(), "");
  }
}

// H7
TEST_F(ChoiceTest, AWorkerThatHasGoneIsNoFallback) {
  SocketNetwork& gone = Open(Allowing({"shm", "uv", "tcp"}));
  gone.Close();
  EXPECT_EQ(ReasonForClosing(Dial(Open(Allowing({"shm", "uv", "tcp"})), gone.address())).code(),
            Code::kNotFound);
  EXPECT_THAT(log_, IsEmpty());
}

// M11
TEST_F(ChoiceTest, WithoutSharedMemoryAPairUsesTcpAndSaysSoOnce) {
  Network& network = Open(Allowing({"shm", "tcp"}));
  net::WithoutSystemCall(SYS_memfd_create, [&] {
    for (int i = 0; i < 2; ++i) EXPECT_EQ(Chosen(network, network.address()), "tcp basic");
  });
  EXPECT_THAT(log_, ElementsAre(AllOf(HasSubstr("transport \"shm\""), HasSubstr("shared memory"),
                                      HasSubstr("using \"tcp\""))));
}

TEST_F(ChoiceTest, WhenPtraceIsDeniedTensorsStillArriveAndItSaysSoOnce) {
  Network& network = Open(Allowing({"shm"}, {"cma"}));
  const auto in_use = Connect(network, network);
  ExpectBothLanesWork(in_use);
  EXPECT_EQ(in_use.first->link->channel(), "cma");
  net::WithoutSystemCall(SYS_process_vm_readv, [&] {
    // Some are lent before the first refusal is heard, some while it is, and some after.
    std::vector<Message> messages;
    for (size_t i = 1; i < 40; ++i) {
      in_use.first->Send(messages.emplace_back(Message{"m", Noise(i), Noise(i * 30000)}));
      reactor_->Poll();
    }
    ExpectArrival(in_use.second, messages);
    ExpectDelivery(in_use.first, in_use.second, messages);
    EXPECT_EQ(in_use.first->link->channel(), "basic");
    EXPECT_EQ(in_use.second->link->channel(), "basic");
    EXPECT_EQ(Chosen(network, network.address()), "shm basic");
  });
  EXPECT_THAT(log_, ElementsAre(AllOf(HasSubstr("channel \"cma\""), HasSubstr("not permitted"),
                                      HasSubstr("using \"basic\""))));
}

// X30
TEST_F(ChoiceTest, APluginsThreadsCannotRaiseSigpipeAndOursAreAsTheyWere) {
  const auto blocked = [] {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return sigismember(&mask, SIGPIPE) == 1;
  };
  NetworkOptions options{.transports = {"watched"}};
  ThrowIfError(
      options.transport_registry.Add({.name = "watched", .create = [&] {
                                        std::thread([&] { EXPECT_TRUE(blocked()); }).join();
                                        return tp::transport::uv::create();
                                      }}));
  const bool before = blocked();
  Open(options);
  EXPECT_EQ(blocked(), before);
}

TEST_F(ChoiceTest, OnlySharedMemoryTakesLoansAndOnlyIfCmaIsNotLeftOut) {
  const auto takes_loans = [&](const NetworkOptions& options) {
    return Connect(Open(options), Open(options)).first->link->takes_loans();
  };
  EXPECT_TRUE(takes_loans({}));
  EXPECT_TRUE(takes_loans(Allowing({"shm"}, {"cma"})));
  EXPECT_FALSE(takes_loans(Allowing({"shm"}, {"basic"})));
  EXPECT_FALSE(takes_loans(Allowing({"tcp"}, {})));
}

TEST_F(ChoiceTest, ALoanIsCopiedUntilItsLeaseEndsOrTheKernelRefuses) {
  const auto ends = Connect(Open({}), Open({}));
  Link& link = *ends.first->link;
  const std::string lent = Noise(kMiB);
  std::string copy(lent.size(), '\0');
  const auto take = [&](const Loan& loan) { return link.CopyLoan(loan, copy.data(), copy.size()); };
  Lease lease;
  EXPECT_EQ(take(lease.Lend(lent.data())), absl::OkStatus());
  EXPECT_TRUE(copy == lent);
  EXPECT_EQ(take(lease.Lend(nullptr)).code(), Code::kAborted);
  lease.Revoke();
  EXPECT_EQ(take(lease.Lend(lent.data())).code(), Code::kAborted);
  EXPECT_TRUE(link.takes_loans());
  net::WithoutSystemCall(SYS_process_vm_readv, [&] {
    const Lease fresh;
    EXPECT_FALSE(take(fresh.Lend(lent.data())).ok());
  });
  EXPECT_FALSE(link.takes_loans());
}

}  // namespace
}  // namespace weft::transport
