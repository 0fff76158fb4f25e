#pragma once

#include <optional>
#include <vector>

#include "core/net/socket.h"
#include "core/transport/placement.h"
#include "core/worker/options.h"

namespace weft {

// Chooses the addresses that a worker and the store that it hosts listen on. docs/deployment.md has
// the rules as a table.
class Addressing {
 public:
  // Looks up the names and interfaces in `options`, which are resolved and outlive the result.
  static absl::StatusOr<Addressing> For(const WorkerOptions& options);

  absl::StatusOr<std::vector<net::Address>> PlaceStore() const;
  // `store` is the address at which the store answered, if it has one.
  absl::StatusOr<transport::Placement> PlaceWorker(const std::optional<net::Address>& store) const;
  // Fails if a store at these addresses would have the worker listen where it may not. That is
  // worth knowing early, since a store with no secret never answers another host.
  absl::Status CheckWayTo(const std::vector<net::Address>& store) const;

 private:
  explicit Addressing(const WorkerOptions& options) : options_(options) {}

  absl::StatusOr<net::Address> DefaultBind(const std::optional<net::Address>& store) const;

  const WorkerOptions& options_;
  // What the options of these names may mean. Empty for one that is not set.
  std::vector<net::Address> bind_;
  std::vector<net::Address> advertise_;
  int advertised_port_ = 0;
};

}  // namespace weft
