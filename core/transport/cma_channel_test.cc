// The faults of TensorPipe's cross-memory-attach channel, which ours must not have.

#include <sys/wait.h>
#include <tensorpipe/channel/channel.h>
#include <tensorpipe/common/cpu_buffer.h>

#include <csignal>

#include "core/transport/channel.h"
#include "core/transport/connection.h"
#include "core/transport/testing.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

// The two ends of a channel, without a pipe. Their connections stay open until the test ends.
class CmaChannelTest : public NetworkFixture {
 protected:
  ~CmaChannelTest() override { CloseConnections(); }

  void OpenChannel(const net::PeerProcess& sender_appears_as) {
    std::vector<ConnectionPtr> ends[2];
    for (size_t i = 0; i < CrossMemoryChannel().connections; ++i) {
      int sockets[2];
      ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets), 0);
      for (const int side : {0, 1}) {
        auto connection = std::make_shared<Connection>(reactor_, [](const absl::Status&) {});
        connection->Attach(ValueOrThrow(kTcp.open(net::Fd(sockets[side]), {}, Side::kDialer)));
        ends[side].push_back(connections_.emplace_back(connection));
      }
    }
    const ChannelContextPtr context = CrossMemoryChannel().create(
        {.reactor = reactor_,
         .peer = sender_appears_as,
         .on_fallback = [this](const absl::Status& why) { fallback_.Update(why); },
         .fail_link = [this](const absl::Status& why) { failure_.Update(why); }});
    sender_ = context->createChannel(ends[0], tp::channel::Endpoint::kConnect);
    receiver_ = context->createChannel(ends[1], tp::channel::Endpoint::kListen);
  }
  void CloseConnections() {
    for (const ConnectionPtr& connection : connections_) connection->close();
  }

  void Start() {
    sender_->send(tp::CpuBuffer{source_.data()}, source_.size(), [this](const tp::Error& error) {
      sent_ = !error;
      // As the next owner of the memory would.
      std::ranges::fill(source_, 'X');
    });
    receiver_->recv(tp::CpuBuffer{target_.data()}, target_.size(),
                    [this](const tp::Error& error) { received_ = !error; });
  }
  void ExpectIntactArrival() {
    Start();
    RunUntil([&] { return sent_ && received_; });
    EXPECT_EQ(received_, true);
    EXPECT_TRUE(target_ == Noise(target_.size()));
  }

  std::string source_ = Noise(4 * kMiB);
  std::string target_ = std::string(source_.size(), '\0');
  std::optional<bool> sent_;
  std::optional<bool> received_;
  absl::Status fallback_;
  absl::Status failure_;
  std::vector<ConnectionPtr> connections_;
  ChannelPtr sender_;
  ChannelPtr receiver_;
};

TEST_F(CmaChannelTest, ATensorThatIsLetGoWhileBeingCopiedIsNeverDelivered) {
  OpenChannel({getpid(), geteuid()});
  Start();
  while (target_.compare(0, 8, source_, 0, 8) != 0) reactor_->Poll();
  ASSERT_EQ(received_, std::nullopt);
  sender_->close();
  EXPECT_EQ(sent_, false);
  while (reactor_->Poll()) continue;
  CloseConnections();
  EXPECT_EQ(received_, false);
  EXPECT_EQ(fallback_, absl::OkStatus());
}

// As when a worker's sockets were made before a fork, or a process id was used again.
TEST_F(CmaChannelTest, AnotherProcessWithTheSameAddressesIsNotMistakenForTheSender) {
  std::ranges::fill(source_, 'X');
  const pid_t twin = fork();
  ASSERT_GE(twin, 0);
  if (twin == 0) {
    alarm(60);
    for (;;) pause();
  }
  std::ranges::copy(Noise(source_.size()), source_.begin());
  OpenChannel({twin, geteuid()});
  EXPECT_NO_THROW(ExpectIntactArrival());
  EXPECT_FALSE(fallback_.ok());
  kill(twin, SIGKILL);
  waitpid(twin, nullptr, 0);
}

TEST_F(CmaChannelTest, AnotherUsersProcessIsNotRead) {
  OpenChannel({getpid(), geteuid() + 1});
  ExpectIntactArrival();
  EXPECT_THAT(fallback_, FailsWith(Code::kPermissionDenied, "another user"));
}

TEST_F(CmaChannelTest, ANoteOfAnotherLengthThanTheDescriptorFailsTheLink) {
  OpenChannel({getpid(), geteuid()});
  target_.pop_back();
  Start();
  RunUntil([&] { return received_.has_value(); });
  EXPECT_EQ(received_, false);
  EXPECT_THAT(failure_, FailsWith(Code::kDataLoss, "malformed"));
}

TEST_F(CmaChannelTest, AnAnswerToNoLoanFailsTheLink) {
  for (const uint64_t kind : {0, 3, 4, 5}) {
    OpenChannel({getpid(), geteuid()});
    const uint64_t note[5] = {kind};
    connections_[connections_.size() - 4]->write(note, sizeof note, [](const tp::Error&) {});
    RunUntil([&] { return !failure_.ok(); });
    EXPECT_THAT(std::exchange(failure_, {}), FailsWith(Code::kDataLoss, "malformed"));
  }
}

}  // namespace
}  // namespace weft::transport
