#include "core/net/host.h"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <cerrno>

#include "absl/strings/ascii.h"
#include "core/base/status_macros.h"

namespace weft::net {

std::vector<Interface> Interfaces() {
  std::vector<Interface> interfaces;
  ifaddrs* found = nullptr;
  if (getifaddrs(&found) != 0) return interfaces;
  for (const ifaddrs* entry = found; entry != nullptr; entry = entry->ifa_next) {
    auto interface = std::ranges::find(interfaces, entry->ifa_name, &Interface::name);
    if (interface == interfaces.end()) interface = interfaces.insert(interface, {entry->ifa_name});
    const sockaddr* raw = entry->ifa_addr;
    if (raw != nullptr && (entry->ifa_flags & IFF_UP) != 0 &&
        (raw->sa_family == AF_INET || raw->sa_family == AF_INET6)) {
      interface->addresses.push_back(Address::OfIp(*raw));
    }
  }
  freeifaddrs(found);
  for (Interface& interface : interfaces) {
    std::ranges::stable_sort(interface.addresses, {}, &Address::is_link_local);
  }
  return interfaces;
}

bool IsOwn(const Address& address) {
  if (address.is_loopback() || address.is_wildcard()) return true;
  return std::ranges::any_of(Interfaces(), [host = address.host()](const Interface& interface) {
    return std::ranges::count(interface.addresses, host, &Address::host) > 0;
  });
}

absl::StatusOr<Address> SourceToward(const Address& remote) {
  // Connecting a datagram socket only looks up the route.
  const Fd probe(socket(remote.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!probe.valid() || connect(probe.get(), remote.raw(), remote.size()) != 0) {
    return SystemFailure(errno, "cannot find a route to " + remote.host());
  }
  WEFT_ASSIGN_OR_RETURN(const Address source, Address::OfSocket(probe));
  return source.WithPort(0);
}

Address Loopback(int port) { return Address::Parse("127.0.0.1:0")->WithPort(port); }

Address Wildcard(int port) {
  const bool has_ipv6 = Fd(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)).valid();
  return Address::Parse(has_ipv6 ? "[::]:0" : "0.0.0.0:0")->WithPort(port);
}

bool IsUnambiguous(const std::string& host) {
  const std::string name = absl::AsciiStrToLower(host);
  return name == "localhost" || name == "localhost." || name == "localhost.localdomain" ||
         name == "ip6-localhost" || name.ends_with(".localhost") ||
         name.find(':') != std::string::npos || Address::Parse(name + ":0").ok();
}

}  // namespace weft::net
