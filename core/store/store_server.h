#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace weft {

// Serves a store in PyTorch's TCPStore protocol, on a thread of its own that sleeps when idle.
// A client that breaks the protocol or a limit of protocol.h loses its connection.
class StoreServer {
 public:
  // Listens on that address alone; port 0 takes any free one. A port in use is ALREADY_EXISTS.
  static absl::StatusOr<std::unique_ptr<StoreServer>> Start(const std::string& host, int port);

  // First sends the replies that are queued, unless their clients take over a second to read them.
  virtual ~StoreServer() = default;

  virtual int port() const = 0;
};

}  // namespace weft
