#include "core/base/status_macros.h"
#include "core/transport/port.h"

namespace weft::transport {
namespace {

class SocketPort final : public Port {
 public:
  SocketPort(const Transport& transport, net::Fd listener, const net::Address& bound)
      : transport_(transport),
        listener_(std::move(listener)),
        route_{std::string(transport.name), bound.ToString()} {}

  const Contact::Route& route() const override { return route_; }
  void Serve(Handshaker& handshaker) override {
    handshaker.Listen(transport_, std::move(listener_));
  }
  void StopListening() override { listener_ = net::Fd(); }

  void Dial(Handshaker& handshaker, const Contact::Route& peer, const Greeting& greeting,
            Handshaker::DialCallback done) override {
    const absl::StatusOr<net::Address> address = net::Address::Parse(peer.location);
    if (!address.ok()) {
      done(address.status());
    } else if (!address->is_loopback()) {
      done(InvalidArgument("%s is not on this host", peer.location));
    } else {
      handshaker.Dial(transport_, *address, greeting, std::move(done));
    }
  }

 private:
  const Transport& transport_;
  net::Fd listener_;
  const Contact::Route route_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Port>> OpenSocketPort(const Transport& transport) {
  WEFT_ASSIGN_OR_RETURN(const net::Address wanted, transport.listen_address());
  WEFT_ASSIGN_OR_RETURN(net::Fd listener, net::Listen(wanted));
  WEFT_ASSIGN_OR_RETURN(const net::Address bound, net::Address::OfSocket(listener));
  return std::make_unique<SocketPort>(transport, std::move(listener), bound);
}

}  // namespace weft::transport
