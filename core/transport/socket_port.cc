#include "core/base/status_macros.h"
#include "core/transport/port.h"

namespace weft::transport {
namespace {

class SocketPort final : public Port {
 public:
  SocketPort(const Transport& transport, net::Fd listener, const net::Address& advertised)
      : transport_(transport),
        listener_(std::move(listener)),
        route_{std::string(transport.name), advertised.ToString()} {}

  const Contact::Route& route() const override { return route_; }
  void Serve(Handshaker& handshaker) override {
    handshaker.Listen(transport_, std::move(listener_));
  }
  void StopListening() override { listener_ = net::Fd(); }

  void Dial(Handshaker& handshaker, const Contact::Route& peer, const Greeting& greeting,
            Handshaker::DialCallback done) override {
    const absl::StatusOr<net::Address> address = net::Address::Parse(peer.location);
    if (address.ok()) {
      handshaker.Dial(transport_, *address, greeting, std::move(done));
    } else {
      done(address.status());
    }
  }

 private:
  const Transport& transport_;
  net::Fd listener_;
  const Contact::Route route_;
};

absl::StatusOr<net::Fd> ListenOnFirstFreePort(const Placement& placement) {
  const int first = placement.bind.port();
  for (int port = first;; ++port) {
    absl::StatusOr<net::Fd> listener = net::Listen(placement.bind.WithPort(port));
    if (!absl::IsAlreadyExists(listener.status()) || first == 0) return listener;
    if (port < placement.last_port) continue;
    return Failure(Code::kAlreadyExists,
                   "cannot listen on %s, because %s in use; each worker of a host needs a port of "
                   "its own, so choose another in WEFT_PORT, or a range such as 29600-29615",
                   placement.bind.host(),
                   port == first ? absl::StrFormat("port %d is", port)
                                 : absl::StrFormat("ports %d to %d are", first, port));
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Port>> OpenSharedMemoryPort() {
  WEFT_ASSIGN_OR_RETURN(const net::Address wanted, kSharedMemory.listen_address());
  WEFT_ASSIGN_OR_RETURN(net::Fd listener, net::Listen(wanted));
  WEFT_ASSIGN_OR_RETURN(const net::Address bound, net::Address::OfSocket(listener));
  return std::make_unique<SocketPort>(kSharedMemory, std::move(listener), bound);
}

absl::StatusOr<std::unique_ptr<Port>> OpenTcpPort(const Placement& placement,
                                                  const net::Security& security) {
  WEFT_RETURN_IF_ERROR(security.CheckListener("the worker", placement.bind));
  WEFT_ASSIGN_OR_RETURN(net::Fd listener, ListenOnFirstFreePort(placement));
  WEFT_ASSIGN_OR_RETURN(const net::Address bound, net::Address::OfSocket(listener));
  return std::make_unique<SocketPort>(kTcp, std::move(listener), placement.Advertised(bound));
}

}  // namespace weft::transport
