#pragma once

#include <memory>
#include <vector>

#include "core/rpc/agent.h"

namespace weft::rpc {

// The serving half of an Agent. It decodes each request as it arrives, runs a control function on
// the spot and any other on the executor, and replies when there is a result.
class Server {
 public:
  Server(Agent& agent, CallHost* host);

  std::shared_ptr<Link::Observer> Accept(std::shared_ptr<Link> link);

 private:
  class Session;
  struct Call;

  // The latest link from a caller.
  struct Latest {
    uint64_t epoch = 0;
    std::weak_ptr<Session> session;
  };

  Agent& agent_;
  CallHost* const host_;
  // Used only by link observers, and so by one thread at a time.
  std::vector<Latest> latest_;
};

}  // namespace weft::rpc
