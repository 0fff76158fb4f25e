#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/net/security.h"
#include "core/net/socket.h"
#include "core/store/store.h"

namespace weft {

// A client of a StoreServer or of PyTorch's TCPStore, sharing keys with PyTorch's clients.
//
// It keeps trying a store that is not up yet, until the limit is reached. A
// listener that is not a store is FAILED_PRECONDITION. Later, a store that closes, or is silent for
// 30 seconds when it owes an answer, is UNAVAILABLE.
//
// Each try resolves `host` again. Where that gives an address of this host, it also tries loopback,
// which is where a store without a secret stays.
//
// Unless the store has the same secret and TLS, or neither has any, it is UNAUTHENTICATED at once.
// By default `security` comes from the environment; PyTorch's store needs `net::Security()`.
absl::StatusOr<std::unique_ptr<Store>> ConnectToStore(
    const std::string& host, int port, const WaitLimit& limit = {},
    const std::optional<net::Security>& security = {});

// Internal: the same, for one who needs to know which address answered. Before each try, `go_on`
// hears what the host resolved to, which may be nothing, and can end the wait by failing.
struct ReachedStore {
  std::unique_ptr<Store> store;
  net::Address address;
  // For a store that has been restarted: has `store` drop its connections, and use this address.
  std::function<void(const net::Address&)> redirect;
};
absl::StatusOr<ReachedStore> ReachStore(
    const std::string& host, int port, Duration timeout, const net::Security& security,
    const std::function<absl::Status(const std::vector<net::Address>&)>& go_on = nullptr);

}  // namespace weft
