#pragma once

#include <tensorpipe/channel/xth/factory.h>
#include <tensorpipe/transport/uv/factory.h>

#include <list>
#include <optional>
#include <random>

#include "core/net/testing.h"
#include "core/tensor/testing.h"
#include "core/transport/network.h"

namespace weft::transport {

inline constexpr size_t kMiB = size_t{1} << 20;

// Has no period, so bytes that are lost, repeated or swapped show.
inline std::string Noise(size_t size) {
  std::minstd_rand random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() >> 8);
  return bytes;
}

// Registers two stock TensorPipe plug-ins, both with threads of their own. "uv" takes the path that
// InfiniBand does.
inline NetworkOptions Allowing(std::vector<std::string> transports,
                               std::vector<std::string> channels = {"basic"}) {
  NetworkOptions options{std::move(transports), std::move(channels)};
  ThrowIfError(options.transport_registry.Add({.name = "uv",
                                               .priority = 50,
                                               .is_default = false,
                                               .create = tensorpipe::transport::uv::create}));
  ThrowIfError(options.channel_registry.Add({.name = "xth",
                                             .priority = 50,
                                             .is_default = false,
                                             .create = tensorpipe::channel::xth::create}));
  return options;
}

struct Pairing {
  const char* transport;
  const char* channel = "basic";
};
inline std::ostream& operator<<(std::ostream& out, const Pairing& pairing) {
  return out << pairing.transport << '_' << pairing.channel;
}
inline constexpr Pairing kEveryPairing[] = {{"shm"},        {"shm", "cma"}, {"tcp"},
                                            {"tcp", "mpt"}, {"uv"},         {"shm", "xth"}};

// The envelope, and then the bytes of each attachment.
using Message = std::vector<std::string>;

// One end of a link, and all that it has been told.
struct End final : Link::Observer {
  void OnMessage(std::string_view envelope, Attachments& attachments) override {
    EXPECT_FALSE(closed);
    Message& message = received.emplace_back(1, std::string(envelope));
    for (const Attachment& attachment : attachments) {
      EXPECT_EQ(attachment.size, attachment.storage->size());
      message.emplace_back(attachment.storage->data() + attachment.offset, attachment.size);
    }
  }
  void OnClosed(const absl::Status& status) override {
    EXPECT_FALSE(std::exchange(closed, true));
    reason = status;
  }

  void Send(const Message& message, Urgency urgency = Urgency::kNow) const {
    constexpr size_t kOffset = 3;
    Attachments attachments;
    for (size_t i = 1; i < message.size(); ++i) {
      Ref<Storage> storage = Storage::Allocate(kOffset + message[i].size());
      message[i].copy(storage->data() + kOffset, message[i].size());
      attachments.push_back({std::move(storage), kOffset, message[i].size()});
    }
    link->Send(message[0], std::move(attachments), urgency);
  }

  std::shared_ptr<Link> link;
  std::vector<Message> received;
  bool closed = false;
  absl::Status reason;
};
using EndPtr = std::shared_ptr<End>;

// Networks that share a reactor, which the test's thread polls.
class NetworkFixture : public ::testing::Test {
 protected:
  ~NetworkFixture() override {
    for (const auto& network : networks_) network->Close();
    reactor_->Close();
  }

  SocketNetwork& Open(const NetworkOptions& options) {
    networks_.push_back(ValueOrThrow(OpenNetwork(reactor_, options)));
    networks_.back()->Serve([this](std::shared_ptr<Link> link) {
      accepted_.push_back(std::make_shared<End>());
      accepted_.back()->link = std::move(link);
      return accepted_.back();
    });
    return *networks_.back();
  }

  static EndPtr Dial(Network& from, const std::string& address) {
    auto end = std::make_shared<End>();
    end->link = from.Dial(address, end);
    return end;
  }
  EndPtr NextAccepted() {
    RunUntil([&] { return !accepted_.empty(); });
    EndPtr end = std::move(accepted_.front());
    accepted_.pop_front();
    return end;
  }
  // The end that dialled and the end that accepted, both open.
  std::pair<EndPtr, EndPtr> Connect(Network& from, Network& to) {
    const EndPtr near = Dial(from, to.address());
    RunUntil([&] { return near->closed || !near->link->transport().empty(); });
    ThrowIfError(near->reason);
    return {near, NextAccepted()};
  }

  void RunUntil(const std::function<bool()>& done) { net::PollUntil(*reactor_, done); }
  absl::Status ReasonForClosing(const EndPtr& end) {
    RunUntil([&] { return end->closed; });
    return end->reason;
  }
  // In any order.
  void ExpectArrival(const EndPtr& end, std::vector<Message> expected) {
    RunUntil([&] { return end->closed || end->received.size() >= expected.size(); });
    std::vector<Message> received = std::exchange(end->received, {});
    std::ranges::sort(received);
    std::ranges::sort(expected);
    // Too long to print.
    EXPECT_TRUE(received == expected) << received.size() << " messages; " << end->reason;
  }
  void ExpectDelivery(const EndPtr& from, const EndPtr& to, const std::vector<Message>& messages) {
    for (const Message& message : messages) from->Send(message);
    ExpectArrival(to, messages);
  }
  void ExpectBothLanesWork(const std::pair<EndPtr, EndPtr>& ends) {
    ExpectDelivery(ends.first, ends.second, {{"call"}, {"call", "with a tensor"}});
    ExpectDelivery(ends.second, ends.first, {{"reply"}, {"reply", "with a tensor"}});
  }

  const std::shared_ptr<net::Reactor> reactor_ = ValueOrThrow(net::Reactor::Create());
  std::vector<std::shared_ptr<SocketNetwork>> networks_;
  std::list<EndPtr> accepted_;
};

// Two networks that allow one transport and one channel.
class PairingFixture : public NetworkFixture, public ::testing::WithParamInterface<Pairing> {
 protected:
  const std::string name_ = GetParam().transport;
  const NetworkOptions options_ = Allowing({name_}, {GetParam().channel});
  SocketNetwork& client_ = Open(options_);
  SocketNetwork& server_ = Open(options_);
};

}  // namespace weft::transport
