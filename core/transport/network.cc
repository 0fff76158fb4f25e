#include "core/transport/network.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <optional>
#include <random>
#include <sstream>

#include "absl/strings/str_join.h"
#include "core/base/status_macros.h"
#include "core/transport/handshake.h"
#include "core/transport/stream_link.h"

namespace weft::transport {
namespace {

// Best first.
constexpr std::array kTransports = {&kSharedMemory, &kTcp};

const Transport* FindTransport(std::string_view name) {
  const auto* const found = std::ranges::find(kTransports, name, &Transport::name);
  return found != kTransports.end() ? *found : nullptr;
}

uint64_t RandomWord() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}

// Equal for processes that share a loopback interface and abstract Unix sockets.
std::string HostIdentity() {
  std::string boot = "unknown";
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat network_namespace {};
  stat("/proc/self/ns/net", &network_namespace);
  return absl::StrFormat("%s/%d", boot, network_namespace.st_ino);
}

struct Route {
  const Transport* transport;
  net::Address address;
};

// What a worker's address says. As text: the token, the host, then each transport and its address.
struct Contact {
  static absl::StatusOr<Contact> Parse(const std::string& text) {
    Contact contact;
    std::istringstream words(text);
    if (!(words >> std::hex >> contact.token[0] >> contact.token[1] >> contact.host)) {
      return InvalidArgument("its address is malformed");
    }
    for (std::string name, address; words >> name >> address;) {
      const Transport* transport = FindTransport(name);
      if (transport == nullptr) continue;
      WEFT_ASSIGN_OR_RETURN(const net::Address parsed, net::Address::Parse(address));
      if (!parsed.is_loopback()) return InvalidArgument("%s is not on this host", address);
      contact.routes.push_back({transport, parsed});
    }
    return contact;
  }

  std::string ToString() const {
    std::string text = absl::StrFormat("%x %x %s", token[0], token[1], host);
    for (const Route& route : routes) {
      absl::StrAppendFormat(&text, " %s %s", route.transport->name, route.address.ToString());
    }
    return text;
  }

  std::string TransportNames() const {
    return absl::StrJoin(routes, ", ", [](std::string* out, const Route& route) {
      out->append(route.transport->name);
    });
  }

  Token token{};
  std::string host;
  std::vector<Route> routes;
};

class SocketNetworkImpl final : public SocketNetwork {
 public:
  explicit SocketNetworkImpl(std::shared_ptr<net::Reactor> reactor)
      : reactor_(std::move(reactor)), self_{{RandomWord(), RandomWord()}, HostIdentity(), {}} {}

  absl::Status Bind(const Transport& transport) {
    WEFT_ASSIGN_OR_RETURN(const net::Address wanted, transport.listen_address());
    WEFT_ASSIGN_OR_RETURN(net::Fd listener, net::Listen(wanted));
    WEFT_ASSIGN_OR_RETURN(const net::Address bound, net::Address::OfSocket(listener));
    self_.routes.push_back({&transport, bound});
    listeners_.push_back(std::move(listener));
    return absl::OkStatus();
  }

  std::string address() const override { return self_.ToString(); }

  void Serve(AcceptFunction accept) override {
    accept_ = std::move(accept);
    handshaker_ = std::make_unique<Handshaker>(
        *reactor_, self_.token, std::bind_front(&SocketNetworkImpl::OnGreeted, this));
    for (size_t i = 0; i < listeners_.size(); ++i) {
      handshaker_->Listen(*self_.routes[i].transport, std::move(listeners_[i]));
    }
  }

  std::shared_ptr<Link> Dial(const std::string& address,
                             std::shared_ptr<Link::Observer> observer) override {
    const uint64_t id = RandomWord();
    std::shared_ptr<StreamLink> link = NewLink(id);
    link->Observe(std::move(observer));
    reactor_->Post([this, id, link, address] {
      links_.emplace(id, link);
      absl::StatusOr<Contact> peer = SharedRoutes(address);
      if (peer.ok()) {
        TryRoutes(link, peer->token, std::move(peer->routes));
      } else {
        link->Fail(peer.status());
      }
    });
    return link;
  }

  void Close() override {
    handshaker_.reset();
    listeners_.clear();
    // Sends what was gathered, and registers the links that were just dialled.
    reactor_->Poll();
    while (!links_.empty()) {
      const std::shared_ptr<StreamLink> link = links_.begin()->second;
      link->Fail(Closing());
      link->Release();
    }
    accept_ = nullptr;
  }

 private:
  static absl::Status Closing() { return absl::CancelledError("the worker is shutting down"); }

  std::shared_ptr<StreamLink> NewLink(uint64_t id) {
    return StreamLink::Create(reactor_, [this, id] { links_.erase(id); });
  }

  // The peer's contact, less the routes that this worker does not allow.
  absl::StatusOr<Contact> SharedRoutes(const std::string& address) const {
    WEFT_ASSIGN_OR_RETURN(Contact peer, Contact::Parse(address));
    if (peer.host != self_.host) {
      return absl::FailedPreconditionError(
          "it is on another host or network namespace, and workers listen on loopback only");
    }
    const std::string offered = peer.TransportNames();
    std::erase_if(peer.routes, [this](const Route& route) {
      return std::ranges::count(self_.routes, route.transport, &Route::transport) == 0;
    });
    if (!peer.routes.empty()) return peer;
    return Failure(Code::kFailedPrecondition,
                   "no transport in common: it allows %s, and this worker %s", offered,
                   self_.TransportNames());
  }

  void Connect(const Route& route, const Greeting& greeting, Handshaker::DialCallback done) {
    if (handshaker_) {
      handshaker_->Dial(*route.transport, route.address, greeting, std::move(done));
    } else {
      done(Closing());
    }
  }

  void TryRoutes(const std::shared_ptr<StreamLink>& link, const Token& token,
                 std::vector<Route> routes) {
    // New for each attempt: the peer may still hold a link for one that failed at this end.
    const Greeting greeting{.token = token, .link = RandomWord()};
    const Route route = routes.front();
    routes.erase(routes.begin());
    Connect(route, greeting, [=, this](absl::StatusOr<std::unique_ptr<Stream>> stream) {
      if (stream.ok()) {
        Greeting bulk = greeting;
        bulk.lane = Lane::kBulk;
        link->Open(*route.transport, *std::move(stream),
                   std::bind_front(&SocketNetworkImpl::Connect, this, route, bulk));
      } else if (routes.empty()) {
        link->Fail(stream.status());
      } else {
        TryRoutes(link, token, routes);
      }
    });
  }

  void OnGreeted(const Transport& transport, const Greeting& greeting,
                 std::unique_ptr<Stream> stream) {
    const uint64_t id = greeting.link;
    const auto known = links_.find(id);
    if (greeting.lane == Lane::kBulk && known != links_.end()) {
      known->second->AcceptBulkConnection(std::move(stream));
    } else if (greeting.lane == Lane::kCall && known == links_.end()) {
      const std::shared_ptr<StreamLink> link = NewLink(id);
      links_.emplace(id, link);
      link->Observe(accept_(link));
      link->Open(transport, std::move(stream), nullptr);
    }
  }

  const std::shared_ptr<net::Reactor> reactor_;
  Contact self_;
  // In the order of self_.routes.
  std::vector<net::Fd> listeners_;
  AcceptFunction accept_;
  std::unique_ptr<Handshaker> handshaker_;
  std::map<uint64_t, std::shared_ptr<StreamLink>> links_;
};

}  // namespace

absl::Status CheckTransportNames(const std::vector<std::string>& names) {
  const std::string known = absl::StrJoin(
      kTransports, ", ", [](std::string* out, const Transport* t) { out->append(t->name); });
  if (names.empty()) return InvalidArgument("no transport is allowed; choose from %s", known);
  for (const std::string& name : names) {
    if (FindTransport(name) == nullptr) {
      return InvalidArgument("unknown transport \"%s\"; choose from %s", name, known);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<SocketNetwork>> OpenNetwork(std::shared_ptr<net::Reactor> reactor,
                                                           const std::vector<std::string>& names) {
  WEFT_RETURN_IF_ERROR(CheckTransportNames(names));
  auto network = std::make_shared<SocketNetworkImpl>(std::move(reactor));
  for (const Transport* transport : kTransports) {
    if (std::ranges::count(names, transport->name) > 0) {
      WEFT_RETURN_IF_ERROR(network->Bind(*transport));
    }
  }
  return network;
}

}  // namespace weft::transport
