// What Link and Network promise, over each transport and channel.

#include <fstream>
#include <thread>

#include "core/base/future.h"
#include "core/net/scheduler.h"
#include "core/transport/connection.h"
#include "core/transport/testing.h"

namespace weft::transport {
namespace {

int MappedRings() {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);) count += line.find("weft-ring") != line.npos;
  return count;
}

using NetworkTest = PairingFixture;
INSTANTIATE_TEST_SUITE_P(, NetworkTest, ::testing::ValuesIn(kEveryPairing),
                         ::testing::PrintToStringParamName());

TEST_P(NetworkTest, EnvelopesOfEverySizeArriveBothWays) {
  const auto [near, far] = Connect(client_, server_);
  EXPECT_EQ(near->link->transport(), name_);
  EXPECT_EQ(far->link->transport(), name_);
  EXPECT_EQ(near->link->channel(), GetParam().channel);
  EXPECT_EQ(far->link->channel(), GetParam().channel);
  std::vector<Message> messages;
  // Around the sizes at which a frame, with its length, fills a buffer or a ring, or changes lane.
  for (const size_t size : {size_t{9}, size_t{4096}, kMiB / 16, kMiB / 4, kMaxFrameBytes}) {
    for (const int more : {-8, -7, 0, 1}) messages.push_back({Noise(size + more)});
  }
  ExpectDelivery(near, far, messages);
  ExpectDelivery(far, near, messages);
}

// M11
TEST_P(NetworkTest, TensorsOfEverySizeArriveBothWaysOnTheChosenChannel) {
  const auto [near, far] = Connect(client_, server_);
  std::vector<Message> messages;
  // Around the sizes at which a tensor is cut into more stripes, pieces or copies.
  for (const size_t size : {size_t{2}, kMiB / 8, kMiB / 4, kMiB / 2, kMiB, 4 * kMiB}) {
    messages.push_back({"tensors", Noise(size - 1), Noise(size), Noise(size + 1)});
  }
  for (const Message& message : messages) far->Send(message);
  ExpectDelivery(near, far, messages);
  ExpectArrival(near, messages);
  EXPECT_EQ(near->link->channel(), GetParam().channel);
  EXPECT_EQ(far->link->channel(), GetParam().channel);
}

TEST_P(NetworkTest, TensorsOfMiddlingSizeNeedNoBulkLaneUntilTheyPileUp) {
  const auto [near, far] = Connect(client_, server_);
  const ptrdiff_t descriptors = net::OpenDescriptors();
  for (const Message& message : std::vector<Message>{
           {"least", Noise(kMinRiderBytes)},
           {Noise(kMaxFrameBytes), Noise(kMaxFrameBytes)},
           {"several", Noise(kMiB / 16 - 8), Noise(kMiB / 16 - 7), Noise(kMiB / 2)}}) {
    ExpectDelivery(near, far, {{"before"}, message, {"after"}});
    ExpectDelivery(far, near, {message});
  }
  if (GetParam().channel != std::string("basic")) return;
  EXPECT_EQ(net::OpenDescriptors(), descriptors);
  ExpectDelivery(near, far, std::vector(8, Message{"many", Noise(kMiB)}));
  EXPECT_GT(net::OpenDescriptors(), descriptors);
}

TEST_P(NetworkTest, GatheredMessagesLeaveWithoutAnUrgentOne) {
  const auto [near, far] = Connect(client_, server_);
  for (const int count : {1, 3, 20000}) {
    std::vector<Message> messages;
    for (int i = 0; i < count; ++i) {
      near->Send(messages.emplace_back(1, std::to_string(i) + Noise(i % 50)), Urgency::kSoon);
    }
    ExpectArrival(far, messages);
  }
}

TEST_P(NetworkTest, EitherEndOrBothMayOpenTheBulkLane) {
  const Message large = {Noise(kMiB + 1), Noise(3 * kMiB + 5), "x", Noise(70000)};
  for (const std::string opener : {"dialer", "acceptor", "both"}) {
    SCOPED_TRACE(opener);
    auto [first, second] = Connect(client_, server_);
    if (opener == "acceptor") std::swap(first, second);
    first->Send(large);
    if (opener == "both") second->Send(large);
    ExpectArrival(second, {large});
    if (opener != "both") second->Send(large);
    ExpectArrival(first, {large});
  }
}

// X21
TEST_P(NetworkTest, ASmallMessageOvertakesABulkTransfer) {
  if (name_ == "uv" || GetParam().channel == std::string("xth")) {
    GTEST_SKIP() << "a plug-in's own threads may finish the transfer at any moment";
  }
  const auto [near, far] = Connect(client_, server_);
  ExpectDelivery(near, far, {{"opens the lane", Noise(2 * kMiB)}});
  near->Send({"bulk", std::string(32 * kMiB, 'x')});
  reactor_->Poll();
  near->Send({"small"});
  RunUntil([&] { return far->received.size() == 2; });
  EXPECT_EQ(far->received[0][0], "small");
}

TEST_P(NetworkTest, MessagesQueueUntilTheLinkOpens) {
  const EndPtr near = Dial(client_, server_.address());
  const std::vector<Message> messages = {{"a"}, {Noise(kMiB / 2)}, {"b", Noise(kMiB)}, {"c"}};
  for (const Message& message : messages) near->Send(message);
  EXPECT_EQ(near->link->transport(), "");
  EXPECT_EQ(near->link->channel(), "");
  ExpectArrival(NextAccepted(), messages);
}

TEST_P(NetworkTest, AWorkerMayDialItself) { ExpectBothLanesWork(Connect(server_, server_)); }

TEST_P(NetworkTest, TheMostAttachmentsAllowedArrive) {
  const auto [near, far] = Connect(client_, server_);
  Message message = {"envelope"};
  for (size_t i = 0; i < kMaxAttachments; ++i) message.push_back(std::to_string(i));
  ExpectDelivery(near, far, {message});
}

TEST_P(NetworkTest, ClosingReachesBothEndsOnceAndReleasesTheObservers) {
  const auto [near, far] = Connect(client_, server_);
  near->link->Close(absl::AbortedError("first"));
  near->link->Close(absl::InternalError("second"));
  EXPECT_FALSE(near->closed);
  EXPECT_EQ(ReasonForClosing(near), absl::AbortedError("first"));
  EXPECT_EQ(ReasonForClosing(far).code(), Code::kUnavailable);
  near->Send({"late"});
  near->Send({"late", "tensor"});
  for (const std::weak_ptr<End>& end : {std::weak_ptr(near), std::weak_ptr(far)}) {
    RunUntil([&] { return end.use_count() == 1; });
  }
  EXPECT_EQ(far->received.size(), 0);
}

TEST_P(NetworkTest, ClosingAtAnyMomentOfABulkTransferReleasesTheStorage) {
  const Ref<Storage> storage = Storage::Allocate(8 * kMiB);
  for (int moment = 0; moment < 80; ++moment) {
    SCOPED_TRACE(moment);
    auto [sender, receiver] = Connect(client_, server_);
    if (moment & 1) std::swap(sender, receiver);
    // Lets the test see when the link lets go.
    struct View final : Storage {
      View(const Storage& of, bool& alive) : Storage(of.data(), of.size()), alive(alive) {}
      ~View() override { alive = false; }
      bool& alive;
    };
    bool alive = true;
    const size_t size = moment < 16 ? kMiB : 8 * kMiB;
    sender->link->Send("bulk", {{MakeRef<View>(*storage, alive), 0, size}}, Urgency::kNow);
    for (int poll = 0; poll < moment / 4 % 16; ++poll) reactor_->Poll();
    (moment & 2 ? sender : receiver)->link->Close(absl::CancelledError("enough"));
    EXPECT_NE(ReasonForClosing(sender).code(), Code::kNotFound);
    EXPECT_NE(ReasonForClosing(receiver).code(), Code::kNotFound);
    RunUntil([&] { return !alive; });
  }
  ExpectBothLanesWork(Connect(client_, server_));
}

TEST_P(NetworkTest, AWorkerThatHasGoneIsNotFound) {
  server_.Close();
  const EndPtr near = Dial(client_, server_.address());
  near->Send({"lost", "tensor"});
  EXPECT_EQ(ReasonForClosing(near).code(), Code::kNotFound);
}

TEST_P(NetworkTest, CloseSendsWhatWasGathered) {
  const auto [near, far] = Connect(client_, server_);
  near->Send({"last words"}, Urgency::kSoon);
  client_.Close();
  ExpectArrival(far, {{"last words"}});
}

// H7, X22
TEST_P(NetworkTest, CloseEndsEveryLinkAndLeavesNoDescriptorMappingOrThread) {
  const ptrdiff_t descriptors = net::OpenDescriptors();
  const ptrdiff_t threads = net::CountEntries("/proc/self/task");
  SocketNetwork& left = Open(options_);
  SocketNetwork& right = Open(options_);
  const auto ends = Connect(left, right);
  ExpectBothLanesWork(ends);
  EXPECT_EQ(MappedRings() > 0, name_ == "shm");
  ends.first->Send({"under way", Noise(4 * kMiB)});
  const EndPtr greeting = Dial(left, right.address());
  reactor_->Poll();
  const EndPtr just_dialled = Dial(left, right.address());
  left.Close();
  right.Close();
  for (const EndPtr& end : {ends.first, ends.second, greeting, just_dialled}) {
    EXPECT_TRUE(end->closed);
  }
  EXPECT_EQ(net::OpenDescriptors(), descriptors);
  EXPECT_EQ(MappedRings(), 0);
  // The kernel lists a thread for a moment after it has been joined.
  const TimePoint deadline = reactor_->Now() + net::kPatience;
  while (net::CountEntries("/proc/self/task") > threads) ASSERT_LT(reactor_->Now(), deadline);
}

// X22
TEST_P(NetworkTest, AnIdleLinkLetsThePollerSleep) {
  ExpectBothLanesWork(Connect(client_, server_));
  // A descriptor that stayed ready, or a source that stayed busy, would end every sleep early.
  const TimePoint deadline = reactor_->Now() + net::kPatience;
  for (TimePoint until = deadline; reactor_->Now() < until;) {
    ASSERT_LT(reactor_->Now(), deadline);
    reactor_->Poll();
    until = reactor_->Now() + std::chrono::milliseconds(20);
    reactor_->Sleep(until);
  }
}

// A network with a poller of its own. The tick is off, so only real wake-ups move messages.
struct ThreadedNetwork {
  ThreadedNetwork(const NetworkOptions& options, Network::AcceptFunction accept)
      : network(ValueOrThrow(OpenNetwork(reactor, options))) {
    network->Serve(std::move(accept));
    scheduler->Start();
  }
  ~ThreadedNetwork() {
    scheduler->Stop();
    network->Close();
    reactor->Close();
    scheduler->Join();
  }

  std::shared_ptr<net::Reactor> reactor = ValueOrThrow(net::Reactor::Create());
  std::shared_ptr<SocketNetwork> network;
  Ref<net::Scheduler> scheduler =
      MakeRef<net::Scheduler>(reactor, net::Scheduler::Options{.tick = std::chrono::hours(10)});
};

struct Handler final : Link::Observer {
  using Function = std::function<void(std::string_view, Attachments&)>;
  explicit Handler(Function function) : function(std::move(function)) {}
  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    function(envelope, attachments);
  }
  void OnClosed(const absl::Status&) override {}
  Function function;
};

TEST_P(NetworkTest, ManyThreadsShareALinkWhoseEndsSleepAndWake) {
  constexpr size_t kThreads = 4;
  constexpr size_t kCalls = 30;
  const ThreadedNetwork echo(options_, [](const std::shared_ptr<Link>& link) {
    return std::make_shared<Handler>([link](std::string_view envelope, Attachments& attachments) {
      link->Send(envelope, std::move(attachments), Urgency::kSoon);
    });
  });
  std::vector<Promise<std::string>> replies;
  const ThreadedNetwork caller(options_, nullptr);
  replies.reserve(kThreads * kCalls);
  for (size_t id = 0; id < kThreads * kCalls; ++id) replies.emplace_back(caller.scheduler);
  End near;
  near.link = caller.network->Dial(
      echo.network->address(),
      std::make_shared<Handler>([&](std::string_view envelope, Attachments& attachments) {
        std::string bytes(envelope);
        for (const Attachment& part : attachments) bytes.append(part.storage->data(), part.size);
        EXPECT_TRUE(replies[envelope[0]].Set(bytes));
      }));
  std::vector<std::jthread> threads;
  for (size_t first = 0; first < replies.size(); first += kCalls) {
    threads.emplace_back([&, first] {
      for (size_t id = first; id < first + kCalls && !HasFailure(); ++id) {
        Message message = {static_cast<char>(id) + Noise(id % 5 == 0 ? 400000 : id)};
        if (id % 7 == 0) message.push_back(Noise(300000 + id));
        near.Send(message, id % 2 ? Urgency::kNow : Urgency::kSoon);
        const Future<std::string> reply = replies[id].future();
        ASSERT_EQ(reply.Wait(net::kPatience), absl::OkStatus());
        EXPECT_TRUE(reply.value() == message[0] + (id % 7 == 0 ? message[1] : ""));
      }
    });
  }
}

// So many that the reactor asks the kernel which to read. The long messages need several reads.
TEST_P(NetworkTest, ManyBusyLinksAreAllHeard) {
  constexpr size_t kLinks = 12;
  const ThreadedNetwork echo(options_, [](const std::shared_ptr<Link>& link) {
    return std::make_shared<Handler>([link](std::string_view envelope, Attachments&) {
      link->Send(envelope, {}, Urgency::kNow);
    });
  });
  std::vector<Promise<std::string>> replies(kLinks);
  const ThreadedNetwork caller(options_, nullptr);
  std::vector<std::shared_ptr<Link>> links;
  links.reserve(kLinks);
  for (Promise<std::string>& reply : replies) {
    links.push_back(caller.network->Dial(
        echo.network->address(),
        std::make_shared<Handler>([&reply](std::string_view envelope, Attachments&) {
          Promise<std::string>(reply).Set(std::string(envelope));
        })));
  }
  for (size_t round = 0; round < 60; ++round) {
    const std::string message = Noise(round % 10 == 9 ? 300000 : round + 1);
    const size_t busy = round % 20 < 15 ? kLinks : 2;
    for (size_t i = 0; i < busy; ++i) {
      replies[i] = Promise<std::string>(caller.scheduler);
      links[i]->Send(message, {}, Urgency::kNow);
    }
    for (size_t i = 0; i < busy; ++i)
      ASSERT_TRUE(replies[i].future().Get(net::kPatience) == message);
  }
}

}  // namespace
}  // namespace weft::transport
