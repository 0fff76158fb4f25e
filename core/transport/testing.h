#pragma once

#include <list>
#include <optional>

#include "core/net/testing.h"
#include "core/tensor/testing.h"
#include "core/transport/network.h"
#include "core/transport/stream.h"

namespace weft::transport {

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

// Two networks that allow one transport. They share a reactor, which the test's thread polls.
class NetworkFixture : public ::testing::TestWithParam<const Transport*> {
 public:
  static std::string NameOf(const ::testing::TestParamInfo<ParamType>& info) {
    return std::string(info.param->name);
  }

 protected:
  ~NetworkFixture() override {
    for (const auto& network : networks_) network->Close();
    reactor_->Close();
  }

  SocketNetwork& Open(const std::vector<std::string>& names) {
    networks_.push_back(ValueOrThrow(OpenNetwork(reactor_, names)));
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

  const std::string name_{GetParam()->name};
  const std::shared_ptr<net::Reactor> reactor_ = ValueOrThrow(net::Reactor::Create());
  std::vector<std::shared_ptr<SocketNetwork>> networks_;
  std::list<EndPtr> accepted_;
  SocketNetwork& client_ = Open({name_});
  SocketNetwork& server_ = Open({name_});
};

}  // namespace weft::transport
