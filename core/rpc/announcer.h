#pragma once

#include <vector>

#include "core/rpc/agent.h"

namespace weft::rpc {

// Tells other workers that this one has joined or is leaving, and hears the same from them.
// Thread-safe.
class Announcer {
 public:
  // Adds its control functions to `agent`.
  explicit Announcer(Agent& agent);

  // Ready when each member among `peers` lists this worker or has turned out to be gone.
  Future<Value> AnnounceArrival(const std::vector<PeerRef>& peers);
  // Ready when `peers`, and all that this worker has links with, make no new calls to it and their
  // earlier ones have settled. It never fails.
  Future<Value> AnnounceDeparture(std::vector<PeerRef> peers);
  // Afterwards `peer.gone` tells whether it has exited.
  Future<Value> Probe(const PeerRef& peer);

 private:
  Future<Value> Tell(const PeerRef& peer, std::string_view function);

  Agent& agent_;
};

}  // namespace weft::rpc
