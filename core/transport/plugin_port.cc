#include <tensorpipe/transport/connection.h>
#include <tensorpipe/transport/context.h>
#include <tensorpipe/transport/listener.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"
#include "core/transport/plugin.h"
#include "core/transport/plugin_stream.h"
#include "core/transport/port.h"

namespace weft::transport {
namespace {

namespace tp = tensorpipe;

class PluginPort final : public Port {
 public:
  PluginPort(std::shared_ptr<net::Reactor> reactor, std::shared_ptr<tp::transport::Context> context,
             FallbackLog& log)
      : reactor_(std::move(reactor)), context_(std::move(context)), log_(log) {}

  ~PluginPort() override {
    StopListening();
    context_->close();
    context_->join();
  }

  absl::Status Listen(const TransportEntry& entry, const Placement& placement,
                      const net::Security& security) try {
    const bool follows_tcp = entry.listen_address.empty();
    listener_ = context_->listen(follows_tcp ? placement.bind.WithPort(0).ToString()
                                             : entry.listen_address);
    route_ = {entry.name, listener_ ? listener_->addr() : "", context_->domainDescriptor()};
    if (route_.location.empty() || !std::ranges::all_of(route_.location, absl::ascii_isgraph)) {
      return Failure(Code::kUnavailable, "its address \"%s\" is not one word", route_.location);
    }
    // Only the plug-in knows what its address meant. It has accepted nobody yet.
    if (const absl::StatusOr<net::Address> bound = net::Address::Parse(route_.location);
        bound.ok()) {
      WEFT_RETURN_IF_ERROR(security.CheckListener("the worker", *bound));
      if (follows_tcp) {
        route_.location = placement.Advertised(*bound).WithPort(bound->port()).ToString();
      }
    }
    return absl::OkStatus();
  } catch (...) {
    return CurrentExceptionStatus();
  }

  const Contact::Route& route() const override { return route_; }

  void Serve(Handshaker& handshaker) override {
    serving_ = std::make_shared<Handshaker*>(&handshaker);
    AcceptNext();
  }

  void StopListening() override {
    serving_.reset();
    if (listener_) std::exchange(listener_, nullptr)->close();
  }

  void Dial(Handshaker& handshaker, const Contact::Route& peer, const Greeting& greeting,
            Handshaker::DialCallback done) override {
    absl::StatusOr<std::unique_ptr<Stream>> stream = Connect(peer);
    if (stream.ok()) {
      handshaker.Dial(*std::move(stream), greeting, std::move(done));
    } else {
      done(stream.status());
    }
  }

 private:
  absl::StatusOr<std::unique_ptr<Stream>> Connect(const Contact::Route& peer) try {
    if (!context_->canCommunicateWithRemote(peer.domain)) {
      return absl::FailedPreconditionError("the two workers are in different domains of it");
    }
    return OpenPluginStream(context_->connect(peer.location));
  } catch (...) {
    return CurrentExceptionStatus();
  }

  void AcceptNext() {
    listener_->accept(
        [this, reactor = reactor_, serving = std::weak_ptr(serving_)](
            const tp::Error& error, const std::shared_ptr<tp::transport::Connection>& connection) {
          if (serving.expired()) return;
          reactor->Post([this, serving, error, connection] {
            if (!serving.expired()) OnAccepted(error, connection);
          });
        });
  }

  void OnAccepted(const tp::Error& error, std::shared_ptr<tp::transport::Connection> connection) {
    if (error) {
      // A TensorPipe listener's first error is final. Closed, it sends diallers to their next
      // route.
      log_.Note(TransportEntry::kKind, route_.transport,
                absl::UnavailableError("its listener failed: " + error.what()), "");
      StopListening();
      return;
    }
    if (auto stream = OpenPluginStream(std::move(connection)); stream.ok()) {
      (*serving_)->Admit(route_.transport, *std::move(stream));
    }
    AcceptNext();
  }

  const std::shared_ptr<net::Reactor> reactor_;
  const std::shared_ptr<tp::transport::Context> context_;
  FallbackLog& log_;
  std::shared_ptr<tp::transport::Listener> listener_;
  Contact::Route route_;
  // Callbacks that come late see this expire.
  std::shared_ptr<Handshaker*> serving_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Port>> OpenPluginPort(std::shared_ptr<net::Reactor> reactor,
                                                     const TransportEntry& entry,
                                                     const Placement& placement,
                                                     const net::Security& security,
                                                     FallbackLog& log) {
  WEFT_ASSIGN_OR_RETURN(auto context, CreatePlugin(entry.create));
  auto port = std::make_unique<PluginPort>(std::move(reactor), std::move(context), log);
  WEFT_RETURN_IF_ERROR(port->Listen(entry, placement, security));
  return port;
}

}  // namespace weft::transport
