// Multiplexed TCP: each tensor is cut into stripes that travel on connections of their own, for
// networks that give one flow only part of their bandwidth. The connections go to the worker's one
// port and pass the same handshake as any other.

#include <tensorpipe/channel/channel.h>
#include <tensorpipe/common/cpu_buffer.h>
#include <tensorpipe/transport/connection.h>

#include <algorithm>

#include "core/transport/channel.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

// Both ends cut by these, so they are part of the wire protocol.
constexpr size_t kConnections = 4;
constexpr size_t kMinStripeBytes = size_t{128} << 10;

// Reports only once no connection uses the tensor's memory any more, even after a failure.
struct Transfer {
  void FinishStripe(const tp::Error& stripe_error) {
    if (!error) error = stripe_error;
    if (--stripes == 0) std::exchange(done, nullptr)(error);
  }

  size_t stripes;
  std::function<void(const tp::Error&)> done;
  tp::Error error;
};

class MptChannel final : public tp::channel::Channel {
 public:
  explicit MptChannel(std::vector<ConnectionPtr> connections)
      : connections_(std::move(connections)) {}

  void send(tp::Buffer buffer, size_t length, tp::channel::TSendCallback done) override {
    Stripe(buffer, length, std::move(done), next_to_send_,
           [](auto& connection, char* at, size_t size, const auto& transfer) {
             connection.write(at, size, std::bind_front(&Transfer::FinishStripe, transfer));
           });
  }

  void recv(tp::Buffer buffer, size_t length, tp::channel::TRecvCallback done) override {
    Stripe(buffer, length, std::move(done), next_to_receive_,
           [](auto& connection, char* at, size_t size, const auto& transfer) {
             connection.read(at, size, [transfer](const tp::Error& error, const void*, size_t) {
               transfer->FinishStripe(error);
             });
           });
  }

  void setId(std::string) override {}
  void close() override {}

 private:
  // Connections take turns, so that tensors too small to cut are spread as well.
  template <class Start>
  void Stripe(tp::Buffer buffer, size_t length, std::function<void(const tp::Error&)> done,
              size_t& turn, Start start) {
    const size_t stripes = std::clamp<size_t>(length / kMinStripeBytes, 1, kConnections);
    const auto transfer = std::make_shared<Transfer>(Transfer{stripes, std::move(done)});
    char* const data = static_cast<char*>(buffer.unwrap<tp::CpuBuffer>().ptr);
    for (size_t i = 0; i < stripes; ++i) {
      const size_t begin = length * i / stripes;
      const size_t end = length * (i + 1) / stripes;
      start(*connections_[turn++ % kConnections], data + begin, end - begin, transfer);
    }
  }

  const std::vector<ConnectionPtr> connections_;
  size_t next_to_send_ = 0;
  size_t next_to_receive_ = 0;
};

}  // namespace

ChannelType MultiplexedChannel() {
  const auto create = [](const ChannelSetting&) {
    return ContextOfOneChannel(kConnections, [](std::vector<ConnectionPtr> connections, bool) {
      return std::make_shared<MptChannel>(std::move(connections));
    });
  };
  return {.name = "mpt", .transport = "tcp", .connections = kConnections, .create = create};
}

}  // namespace weft::transport
