// Sockets, and the reactor and acceptor that watch them.

#include "core/net/reactor.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <thread>

#include "core/net/acceptor.h"
#include "core/net/testing.h"
#include "core/tensor/testing.h"

namespace weft::net {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::ExitedWithCode;

Address Parsed(const std::string& text) { return ValueOrThrow(Address::Parse(text)); }
Address AddressOf(const Fd& socket) { return ValueOrThrow(Address::OfSocket(socket)); }
Fd ListenOnLoopback() { return ValueOrThrow(Listen(Parsed("127.0.0.1:0"))); }

void Await(const Fd& socket, short events) {
  pollfd watched{socket.get(), events, 0};
  ASSERT_EQ(poll(&watched, 1, std::chrono::milliseconds(kPatience).count()), 1);
}

std::array<Fd, 2> SocketPair() {
  int fds[2] = {-1, -1};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
  return {Fd(fds[0]), Fd(fds[1])};
}

absl::Status SendByte(const Fd& socket, const Fd& attachment = Fd()) {
  char byte = 'x';
  return SendWithFd(socket, {&byte, 1}, attachment).status();
}

absl::StatusOr<size_t> ReceiveByte(const Fd& socket) {
  char byte = 0;
  return Receive(socket, &byte, 1);
}

TEST(AddressTest, PrintsAsItWasParsed) {
  for (const std::string& text : std::vector<std::string>{
           "127.0.0.1:0", "192.0.2.1:65535", "[::1]:80", "@" + std::string(107, 'n')}) {
    EXPECT_EQ(Parsed(text).ToString(), text);
  }
  EXPECT_EQ(Parsed("127.0.0.1:29500").port(), 29500);
  EXPECT_EQ(Parsed("[::1]:29500").port(), 29500);
  EXPECT_EQ(Parsed("@name").port(), 0);
}

TEST(AddressTest, RefusesWhatIsNotALiteralAndNamesIt) {
  for (const std::string& text : std::vector<std::string>{
           "", "127.0.0.1", "127.0.0.1:", ":80", "localhost:80", "::1:80", "[127.0.0.1]:80",
           "127.0.0.1:http", "256.0.0.1:80", "@" + std::string(108, 'n')}) {
    EXPECT_THAT(Address::Parse(text).status(), FailsWith(Code::kInvalidArgument, '"' + text + '"'));
  }
  EXPECT_THAT(Address::Parse("[::1]:65536").status(), FailsWith(Code::kInvalidArgument, "65536"));
  EXPECT_THAT(Address::Parse("[::1]:-1").status(), FailsWith(Code::kInvalidArgument, "-1"));
}

TEST(AddressTest, KnowsWhatStaysOnThisHost) {
  for (const char* text : {"127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "@name"}) {
    EXPECT_TRUE(Parsed(text).is_loopback()) << text;
  }
  for (const char* text : {"0.0.0.0:1", "192.0.2.127:1", "[::]:1", "[2001:db8::1]:1"}) {
    EXPECT_FALSE(Parsed(text).is_loopback()) << text;
  }
}

TEST(SocketTest, APortInUseIsAnErrorThatNamesIt) {
  const Fd first = ListenOnLoopback();
  const Address taken = AddressOf(first);
  EXPECT_THAT(Listen(taken).status(), FailsWith(Code::kAlreadyExists, taken.ToString()));
}

TEST(SocketTest, AReservedPortRefusesConnectionsUntilSomeoneListens) {
  const Fd reserved = ValueOrThrow(ReserveLoopbackPort());
  const auto connect = [&] {
    const absl::StatusOr<Fd> socket = StartConnect(AddressOf(reserved));
    if (!socket.ok()) return socket.status();
    Await(*socket, POLLOUT);
    return ConnectOutcome(*socket);
  };
  EXPECT_THAT(connect(), FailsWith(Code::kNotFound, "refused"));
  const Fd listener = ValueOrThrow(Listen(AddressOf(reserved)));
  EXPECT_EQ(connect(), absl::OkStatus());
}

TEST(SocketTest, NothingBlocksOrSurvivesExec) {
  const Fd listener = ListenOnLoopback();
  EXPECT_FALSE(ValueOrThrow(Accept(listener)).valid());
  const Fd client = ValueOrThrow(StartConnect(AddressOf(listener)));
  Await(listener, POLLIN);
  const Fd server = ValueOrThrow(Accept(listener));
  for (const Fd* socket : {&listener, &client, &server}) {
    EXPECT_EQ(fcntl(socket->get(), F_GETFD), FD_CLOEXEC);
  }
  EXPECT_EQ(ValueOrThrow(ReceiveByte(client)), 0);
  EXPECT_EQ(ValueOrThrow(ReceiveByte(server)), 0);
}

TEST(SocketTest, AClosedPeerIsAnErrorAndNotASignal) {
  const auto inherited = signal(SIGPIPE, SIG_DFL);
  auto [near, far] = SocketPair();
  far = Fd();
  EXPECT_THAT(SendByte(near), FailsWith(Code::kUnavailable, "Broken pipe"));
  EXPECT_THAT(SendByte(near, near), FailsWith(Code::kUnavailable, "Broken pipe"));
  EXPECT_THAT(ReceiveByte(near).status(), FailsWith(Code::kUnavailable, "closed"));
  signal(SIGPIPE, inherited);
}

TEST(SocketTest, ADescriptorTravelsWithBytes) {
  const auto [near, far] = SocketPair();
  const auto [passed, kept] = SocketPair();
  ThrowIfError(SendByte(near, passed));
  char byte = 0;
  Fd received;
  EXPECT_EQ(ValueOrThrow(ReceiveWithFd(far, &byte, 1, received)), 1);
  EXPECT_EQ(fcntl(received.get(), F_GETFD), FD_CLOEXEC);
  ThrowIfError(SendByte(received));
  EXPECT_EQ(ValueOrThrow(ReceiveByte(kept)), 1);
}

// These need a process in which libuv has not run yet.
class ReactorDeathTest : public ::testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(ReactorDeathTest, TooFewDescriptorsIsAnErrorThatLeaksNone) {
  const auto create_with_ever_more = [] {
    const ptrdiff_t before = OpenDescriptors();
    for (size_t spare = 0; OpenDescriptors() == before; ++spare) {
      const DescriptorShortage shortage(spare);
      if (Reactor::Create().ok()) _exit(spare > 0 ? 0 : 1);
    }
  };
  EXPECT_EXIT(create_with_ever_more(), ExitedWithCode(0), "");
}

TEST_F(ReactorDeathTest, WorksInAProcessThatClosedItsStandardStreams) {
  const auto create_and_close = [] {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    ValueOrThrow(Reactor::Create())->Close();
    _exit(0);
  };
  EXPECT_EXIT(create_and_close(), ExitedWithCode(0), "");
}

class ReactorTest : public ::testing::Test {
 protected:
  void RunUntil(const std::function<bool()>& done) { PollUntil(*reactor_, done); }
  // Goes through a sleep and a turn of the loop.
  void Idle() {
    auto rang = std::make_shared<bool>(false);
    reactor_->RunAt(reactor_->Now() + 2ms, [rang] { *rang = true; });
    RunUntil([&] { return *rang; });
  }

  const std::shared_ptr<Reactor> reactor_ = ValueOrThrow(Reactor::Create());
  std::vector<int> order_;
};

TEST_F(ReactorTest, PostsRunInOrderOnThePoller) {
  reactor_->Post([&] {
    reactor_->Post([&] { order_.push_back(3); });
    order_.push_back(1);
  });
  reactor_->Post([&] { order_.push_back(2); });
  EXPECT_THAT(order_, ElementsAre());
  RunUntil([&] { return order_.size() == 3; });
  EXPECT_THAT(order_, ElementsAre(1, 2, 3));
}

TEST_F(ReactorTest, TimersRunInOrderOfDueTimeAndNeverEarly) {
  const TimePoint start = reactor_->Now();
  for (const int delay : {3, -1, 2, 1}) {
    reactor_->RunAt(start + delay * 1ms, [&, delay] {
      EXPECT_GE(reactor_->Now(), start + delay * 1ms);
      order_.push_back(delay);
    });
  }
  RunUntil([&] { return order_.size() == 4; });
  EXPECT_THAT(order_, ElementsAre(-1, 1, 2, 3));
}

TEST_F(ReactorTest, CancelDropsOneTimerEvenIfItIsDue) {
  const TimePoint due = reactor_->Now();
  Clock::Timer second;
  const Clock::Timer first = reactor_->RunAt(due, [&] { reactor_->Cancel(second); });
  second = reactor_->RunAt(due, [&] { order_.push_back(2); });
  reactor_->RunAt(due, [&] { order_.push_back(3); });
  reactor_->Cancel(reactor_->RunAt(due - 1s, [&] { order_.push_back(0); }));
  Idle();
  reactor_->Cancel(first);
  EXPECT_THAT(order_, ElementsAre(3));
}

TEST_F(ReactorTest, PostsTimersAndWakesFromAnotherThreadEndASleep) {
  constexpr int kRounds = 900;
  std::atomic<int> requested = 0;
  std::atomic<int> seen = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    for (int round = 0; round < kRounds; ++round) {
      const auto request = [&] { ++requested; };
      if (round % 3 == 0) {
        reactor_->Post(request);
      } else if (round % 3 == 1) {
        reactor_->RunAt(reactor_->Now(), request);
      } else {
        request();
        reactor_->Wake();
      }
      while (seen <= round && !stop.stop_requested()) std::this_thread::sleep_for(1us);
    }
  });
  for (; seen < kRounds; ++seen) RunUntil([&] { return requested > seen; });
  EXPECT_EQ(requested, kRounds);
}

TEST_F(ReactorTest, AWakeBeforeTheSleepEndsIt) {
  const TimePoint deadline = reactor_->Now() + kPatience;
  reactor_->Wake();
  reactor_->Sleep(deadline);
  reactor_->Sleep(reactor_->Now() - 1s);
  EXPECT_LT(reactor_->Now(), deadline);
}

TEST_F(ReactorTest, CloseDropsTasksAndFreesItsDescriptors) {
  const ptrdiff_t before = OpenDescriptors();
  const auto reactor = ValueOrThrow(Reactor::Create());
  const auto runs = std::make_shared<int>(0);
  for (int i = 0; i < 2; ++i) {
    reactor->Post([runs] { ++*runs; });
    reactor->RunAt(reactor->Now(), [runs] { ++*runs; });
    reactor->Close();
    EXPECT_EQ(runs.use_count(), 1);
  }
  EXPECT_EQ(*runs, 0);
  EXPECT_EQ(OpenDescriptors(), before);
}

TEST_F(ReactorTest, AWatchReportsWhatItWasSetToForAsLongAsItHolds) {
  const auto [near, far] = SocketPair();
  int reads = 0;
  int writes = 0;
  Reactor::Watch watch(*reactor_, near.get(), [&](bool readable, bool writable) {
    reads += readable;
    writes += writable;
  });
  ThrowIfError(SendByte(far));
  Idle();
  EXPECT_EQ(reads + writes, 0);
  watch.Set(true, false);
  RunUntil([&] { return reads >= 3; });
  EXPECT_EQ(writes, 0);
  reads = 0;
  watch.Set(false, true);
  RunUntil([&] { return writes >= 3; });
  EXPECT_EQ(reads, 0);
}

// Closing with bytes unread resets the connection, and the error queues behind the data.
TEST_F(ReactorTest, AResetSocketIsReportedUntilItsErrorHasBeenRead) {
  auto sockets = SocketPair();
  for (const Fd& socket : sockets) ThrowIfError(SendByte(socket));
  sockets[1] = Fd();
  absl::Status end;
  std::optional<Reactor::Watch> watch;
  watch.emplace(*reactor_, sockets[0].get(), [&](bool, bool) {
    end = ReceiveByte(sockets[0]).status();
    if (!end.ok()) watch.reset();
  });
  watch->Set(true, false);
  RunUntil([&] { return !watch; });
  EXPECT_THAT(end, FailsWith(Code::kUnavailable, "reset"));
}

struct CountingSource final : Reactor::Source {
  bool Poll() override {
    ++polls;
    return std::exchange(has_work, false);
  }
  void OnHot() override { history += 'H'; }
  void OnCold() override {
    history += 'C';
    has_work = std::exchange(gets_work_while_cooling, false);
  }

  bool has_work = false;
  bool gets_work_while_cooling = false;
  int polls = 0;
  std::string history;
};

TEST_F(ReactorTest, ASourceIsPolledAndKeptAliveOnlyWhileItIsHot) {
  const auto source = std::make_shared<CountingSource>();
  reactor_->Heat(*source);
  reactor_->Heat(*source);
  reactor_->Poll();
  EXPECT_EQ(source->history, "H");
  EXPECT_EQ(source->polls, 1);
  EXPECT_EQ(source.use_count(), 2);
  reactor_->Sleep(reactor_->Now());
  Idle();
  EXPECT_EQ(source->history, "HC");
  EXPECT_EQ(source->polls, 2);
  EXPECT_EQ(source.use_count(), 1);
}

TEST_F(ReactorTest, AnIdleSourceCoolsThoughThePollerNeverSleeps) {
  const auto source = std::make_shared<CountingSource>();
  reactor_->Heat(*source);
  const TimePoint deadline = reactor_->Now() + kPatience;
  while (source->history != "HC" && reactor_->Now() < deadline) reactor_->Poll();
  EXPECT_EQ(source->history, "HC");
}

TEST_F(ReactorTest, WorkThatArrivesAsASourceCoolsHeatsItAgain) {
  const auto source = std::make_shared<CountingSource>();
  source->gets_work_while_cooling = true;
  reactor_->Heat(*source);
  RunUntil([&] { return source->history == "HCHC"; });
  EXPECT_FALSE(source->has_work);
}

class AcceptorTest : public ReactorTest {
 protected:
  AcceptorTest() {
    Fd listener = ListenOnLoopback();
    address_ = AddressOf(listener);
    acceptor_.emplace(*reactor_, std::move(listener), [this](Fd) { ++accepted_; });
  }
  void Connect() { clients_.push_back(ValueOrThrow(StartConnect(address_))); }

  Address address_;
  std::optional<Acceptor> acceptor_;
  std::vector<Fd> clients_;
  int accepted_ = 0;
};

TEST_F(AcceptorTest, AcceptsABurstLongerThanOneTurn) {
  for (int i = 0; i < 100; ++i) Connect();
  RunUntil([&] { return accepted_ >= 100; });
  EXPECT_EQ(accepted_, 100);
}

TEST_F(AcceptorTest, OutOfDescriptorsItPausesAndThenAccepts) {
  Connect();
  {
    const DescriptorShortage shortage;
    Idle();
    // With an acceptor that spins, every poll would find work.
    RunUntil([&] { return !reactor_->Poll(); });
    EXPECT_EQ(accepted_, 0);
    EXPECT_THAT(StartConnect(address_).status(), FailsWith(Code::kResourceExhausted, "socket"));
  }
  RunUntil([&] { return accepted_ == 1; });
}

}  // namespace
}  // namespace weft::net
