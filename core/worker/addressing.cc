#include "core/worker/addressing.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/log.h"
#include "core/base/status_macros.h"
#include "core/net/host.h"
#include "core/net/setting.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

using net::Address;
using Addresses = std::vector<Address>;

constexpr char kBind[] = "bind (WEFT_BIND)";
constexpr char kAdvertise[] = "advertise (WEFT_ADVERTISE)";

// A connection to a wildcard also goes by loopback.
bool StaysOnHost(const Address& address) { return address.is_loopback() || address.is_wildcard(); }

std::string ListInterfaces() {
  std::vector<std::string> entries;
  for (const auto& [name, addresses] : net::Interfaces()) {
    if (!addresses.empty()) entries.push_back(name + " (" + addresses.front().host() + ")");
  }
  return absl::StrJoin(entries, ", ");
}

// The addresses of an interface, a literal or a host name. None for a setting to do without.
absl::StatusOr<Addresses> LookUp(const char* what, const std::string& host) {
  if (host.empty()) return Addresses();
  if (host == "*") return Addresses{net::Wildcard()};
  for (const auto& [name, addresses] : net::Interfaces()) {
    if (!absl::EqualsIgnoreCase(name, host)) continue;
    if (!addresses.empty()) return addresses;
    return InvalidArgument(
        "%s names the interface %s, which is down or has no address; choose from %s", what, name,
        ListInterfaces());
  }
  absl::StatusOr<Addresses> addresses = Address::Resolve(host, 0);
  if (!addresses.ok()) {
    return InvalidArgument(
        "%s is \"%s\", which is no interface, address or known host; choose from %s", what, host,
        ListInterfaces());
  }
  if (net::IsUnambiguous(host)) return addresses;
  std::erase_if(*addresses, std::mem_fn(&Address::is_loopback));
  if (addresses->empty()) {
    Log(LogLevel::kWarning,
        absl::StrFormat("%s is ignored, because \"%s\" is only a loopback address here; name an "
                        "interface or an address instead",
                        what, host));
  }
  return addresses;
}

// Prefers the family that reached the store, which the others can be expected to have, or else
// IPv4.
std::optional<Address> Choose(const Addresses& addresses, const std::optional<Address>& store) {
  if (addresses.empty()) return std::nullopt;
  const int family = store ? store->family() : AF_INET;
  const bool link_local = store && store->is_link_local();
  return *std::ranges::min_element(addresses, {}, [&](const Address& address) {
    return std::pair(address.is_link_local() != link_local, address.family() != family);
  });
}

// What to tell the others of a listener on every address.
absl::StatusOr<Address> AdvertisedFor(const Address& wildcard,
                                      const std::optional<Address>& store) {
  const auto is_covered = [&](const Address& address) {
    return wildcard.family() == AF_INET6 || address.family() == AF_INET;
  };
  // On the store's host: the others know better than this worker how to get here.
  if (store && StaysOnHost(*store)) return wildcard;
  if (store && is_covered(*store)) return net::SourceToward(*store);
  Addresses outward;
  for (const net::Interface& interface : net::Interfaces()) {
    for (const Address& address : interface.addresses) {
      if (!address.is_loopback() && is_covered(address)) outward.push_back(address);
    }
  }
  return Choose(outward, std::nullopt).value_or(net::Loopback());
}

}  // namespace

absl::StatusOr<Addressing> Addressing::For(const WorkerOptions& options) {
  Addressing addressing(options);
  WEFT_ASSIGN_OR_RETURN(addressing.bind_, LookUp(kBind, options.bind));
  if (std::erase_if(addressing.bind_, std::not_fn(net::IsOwn)) > 0 && addressing.bind_.empty()) {
    return InvalidArgument(
        "%s is \"%s\", which is not this host; choose from %s. An address that is forwarded to "
        "this host belongs in %s",
        kBind, options.bind, ListInterfaces(), kAdvertise);
  }
  if (options.advertise.empty()) return addressing;
  WEFT_ASSIGN_OR_RETURN(const net::HostPort told,
                        net::ParseHostPort(kAdvertise, options.advertise));
  WEFT_ASSIGN_OR_RETURN(addressing.advertise_, LookUp(kAdvertise, told.host));
  if (std::ranges::any_of(addressing.advertise_, &Address::is_wildcard)) {
    return InvalidArgument("%s is \"%s\", which nobody can dial; choose from %s, or set %s instead",
                           kAdvertise, options.advertise, ListInterfaces(), kBind);
  }
  addressing.advertised_port_ = told.port.value_or(0);
  return addressing;
}

absl::StatusOr<Addresses> Addressing::PlaceStore() const {
  const std::string& host = options_.store_host;
  const int port = options_.store_port.value_or(0);
  // A host's name may not resolve until something listens there.
  const Addresses named = Address::Resolve(host, port).value_or(Addresses());
  WEFT_RETURN_IF_ERROR(CheckWayTo(named));
  Addresses own = named;
  std::erase_if(own, std::not_fn(net::IsOwn));
  const bool is_exact = net::IsUnambiguous(host);
  if (is_exact && own.empty() && bind_.empty()) {
    return InvalidArgument(
        "it is to host the store at %s, which is not this host; give WEFT_STORE or MASTER_ADDR an "
        "address from %s, or set WEFT_HOSTS_STORE=0 if the store runs there, or %s if that address "
        "is forwarded here",
        host, ListInterfaces(), kBind);
  }
  if (!StoreSecurityOf(options_).may_leave_loopback()) {
    std::erase_if(own, std::not_fn(&Address::is_loopback));
    return Addresses{Choose(own, std::nullopt).value_or(net::Loopback(port))};
  }
  if (is_exact && !own.empty()) return Addresses{*Choose(own, std::nullopt)};
  // Nothing here tells which of this host's addresses the others take the name for.
  if (bind_.empty()) return Addresses{net::Wildcard(port)};
  if (bind_.front().is_wildcard()) return Addresses{bind_.front().WithPort(port)};
  Addresses all;
  own.insert(own.end(), bind_.begin(), bind_.end());
  for (const Address& address : own) {
    if (!address.is_link_local() && std::ranges::count(all, address.host(), &Address::host) == 0) {
      all.push_back(address.WithPort(port));
    }
  }
  return all;
}

absl::StatusOr<Address> Addressing::DefaultBind(const std::optional<Address>& store) const {
  if (!store) return net::Loopback();
  const bool may_leave = SecurityOf(options_).may_leave_loopback();
  if (StaysOnHost(*store)) {
    const bool others_may_be_remote =
        store->is_wildcard() || !net::IsUnambiguous(options_.store_host);
    if (may_leave && others_may_be_remote) return net::Wildcard();
    return store->family() == AF_INET6 ? net::SourceToward(*store) : net::Loopback();
  }
  return !may_leave && net::IsOwn(*store) ? net::Loopback() : net::SourceToward(*store);
}

absl::StatusOr<transport::Placement> Addressing::PlaceWorker(
    const std::optional<Address>& store) const {
  std::optional<Address> bind = Choose(bind_, store);
  std::optional<Address> advertise = Choose(advertise_, store);
  if (advertise && net::IsOwn(*advertise) &&
      (!bind || std::ranges::count(bind_, advertise->host(), &Address::host) > 0)) {
    bind = advertise;
  }
  if (!bind) {
    WEFT_ASSIGN_OR_RETURN(bind, advertise ? net::Wildcard() : DefaultBind(store));
  }
  if (!advertise) {
    WEFT_ASSIGN_OR_RETURN(advertise, bind->is_wildcard() ? AdvertisedFor(*bind, store) : *bind);
  }
  return transport::Placement{.bind = bind->WithPort(options_.port.value_or(0)),
                              .last_port = options_.last_port.value_or(0),
                              .advertise = advertise->WithPort(advertised_port_),
                              .store = store};
}

absl::Status Addressing::CheckWayTo(const Addresses& store) const {
  if (store.empty() || options_.transports == std::vector<std::string>{"shm"}) return {};
  const auto own = std::ranges::find_if(store, net::IsOwn);
  const absl::StatusOr<transport::Placement> placement =
      PlaceWorker(own != store.end() ? *own : store.front());
  // A route that is missing now may yet come up.
  if (!placement.ok()) return {};
  return SecurityOf(options_).CheckListener(
      own != store.end() ? "it"
                         : "its store, " + options_.store_host + ", is on another host, so it",
      placement->bind);
}

}  // namespace weft
