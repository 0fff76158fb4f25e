#include "core/transport/placement.h"

#include "core/base/error.h"

namespace weft::transport {

net::Address Placement::Advertised(const net::Address& bound) const {
  // The number of an interface means nothing on another host.
  const net::Address told = advertise.value_or(bound).WithScope(0);
  return told.port() == 0 ? told.WithPort(bound.port()) : told;
}

absl::StatusOr<std::string> Placement::Locate(const std::string& location,
                                              bool on_this_host) const {
  const absl::StatusOr<net::Address> told = net::Address::Parse(location);
  // A plug-in may have addresses of its own kind.
  if (!told.ok()) return location;
  net::Address address = *told;
  if (address.is_wildcard()) {
    address = (store && !on_this_host ? *store : net::Loopback()).WithPort(address.port());
  }
  if (address.is_loopback() && !on_this_host) {
    return absl::FailedPreconditionError(
        address.family() == AF_UNIX
            ? "it is on another host or network namespace; allow the transport \"tcp\" on both"
            : "it is on another host or network namespace, and gave no address beyond loopback; "
              "give it a secret (WEFT_TOKEN) and an address (WEFT_BIND)");
  }
  if (address.is_link_local() && address.scope() == 0) {
    address = address.WithScope(bind.scope() != 0 ? bind.scope() : store.value_or(bind).scope());
  }
  return address.ToString();
}

}  // namespace weft::transport
