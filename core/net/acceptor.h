#pragma once

#include <functional>

#include "core/net/reactor.h"
#include "core/net/socket.h"

namespace weft::net {

// Accepts connections on a listening socket for as long as it exists. No failure is final: out of
// descriptors, it pauses and tries again. Poller only.
class Acceptor {
 public:
  // `on_accept` must not destroy the acceptor.
  Acceptor(Reactor& reactor, Fd listener, std::function<void(Fd)> on_accept);
  ~Acceptor();

 private:
  void AcceptWaiting();

  Reactor& reactor_;
  const Fd listener_;
  const std::function<void(Fd)> on_accept_;
  Reactor::Watch watch_;
  Clock::Timer resume_;
};

}  // namespace weft::net
