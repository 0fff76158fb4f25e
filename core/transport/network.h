#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/link/link.h"
#include "core/net/reactor.h"

namespace weft::transport {

// Links over shared memory and TCP. Each link uses the first of those that both ends allow and
// that works. Only Dial() and address() may be called off the poller.
class SocketNetwork : public Network {
 public:
  // Closes every listener and link. Required once the network has been served or dialled from.
  virtual void Close() = 0;
};

// Refuses an empty list and an unknown name.
absl::Status CheckTransportNames(const std::vector<std::string>& names);

// Binds one listener for each named transport, reachable from this host only.
absl::StatusOr<std::shared_ptr<SocketNetwork>> OpenNetwork(std::shared_ptr<net::Reactor> reactor,
                                                           const std::vector<std::string>& names);

}  // namespace weft::transport
