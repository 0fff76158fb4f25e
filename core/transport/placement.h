#pragma once

#include <optional>
#include <string>

#include "core/net/host.h"

namespace weft::transport {

// Where a worker listens for TCP, and how it and its peers find each other there.
struct Placement {
  // What to put in a worker's address for a listener at `bound`.
  net::Address Advertised(const net::Address& bound) const;
  // Where this worker has to dial for a peer that told `location`. FAILED_PRECONDITION if that is
  // confined to another host.
  absl::StatusOr<std::string> Locate(const std::string& location, bool on_this_host) const;

  // Port 0 takes any that is free. Otherwise it takes the first that is, up to `last_port`.
  net::Address bind = net::Loopback();
  int last_port = 0;
  // By default `bind`, and port 0 is the port bound. A wildcard stands for the store's host, by
  // whichever address each peer reaches that.
  std::optional<net::Address> advertise;
  // Where this worker reached the store.
  std::optional<net::Address> store;
};

}  // namespace weft::transport
