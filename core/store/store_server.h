#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/net/security.h"

namespace weft {

// Serves a store in PyTorch's TCPStore protocol, on a thread of its own that sleeps when idle.
// A client that breaks the protocol or a limit of protocol.h loses its connection.
class StoreServer {
 public:
  // Listens on that address alone; port 0 takes any free one. A port in use is ALREADY_EXISTS.
  // With a secret or TLS it serves only clients that have the same, which PyTorch's cannot. With
  // neither, an address beyond loopback is UNAUTHENTICATED unless `insecure` is set. By default
  // they come from the environment.
  static absl::StatusOr<std::unique_ptr<StoreServer>> Start(
      const std::string& host, int port, const std::optional<net::Security>& security = {});
  // Internal: the same on each of several addresses, which all take the port of the first.
  static absl::StatusOr<std::unique_ptr<StoreServer>> StartOn(
      const std::vector<net::Address>& addresses, const net::Security& security);

  // First sends the replies that are queued, unless their clients take over a second to read them.
  virtual ~StoreServer() = default;

  virtual int port() const = 0;
};

}  // namespace weft
