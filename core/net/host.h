#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/net/socket.h"

// This host's place in the network. Nothing here sends a packet.
namespace weft::net {

struct Interface {
  std::string name;
  // With port 0, and link-local ones last. None if the interface is down.
  std::vector<Address> addresses;
};
std::vector<Interface> Interfaces();

// Whether it is a loopback address, or that of an interface.
bool IsOwn(const Address& address);

// The address, with port 0, that connections to `remote` come from.
absl::StatusOr<Address> SourceToward(const Address& remote);

// 127.0.0.1.
Address Loopback(int port = 0);
// Stands for all of this host's addresses, those of IPv6 too where it has that.
Address Wildcard(int port = 0);

// Whether `host` means the same to every resolver: it is an address, or "localhost". Any other name
// may be 127.0.1.1 to the host that bears it, and a real address to the rest.
bool IsUnambiguous(const std::string& host);

}  // namespace weft::net
