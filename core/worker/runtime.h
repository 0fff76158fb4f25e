#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "core/dist/pass_state.h"
#include "core/rpc/shutdown.h"
#include "core/rref/protocol.h"

namespace weft {

// The protocols of one started worker, shared by every handle that makes calls through it. It
// outlives the Worker if they do, but stopped and empty.
class Runtime final : public CallHost, public std::enable_shared_from_this<Runtime> {
 public:
  // `functions` must last until the environment has stopped. `on_release` is part of the step of a
  // graceful shutdown in which members let go of what they hold.
  Runtime(rpc::Environment environment, rpc::Membership group,
          const std::shared_ptr<Registry>& functions, Duration call_timeout,
          std::function<void()> on_release);

  // Waits for the answer of one of this worker's own functions. Throws Error.
  Value AwaitAnswer(const Future<Value>& answer);
  // Stops the agent, and ends those waits.
  void Stop();

  const std::shared_ptr<rpc::Agent> agent;
  const std::shared_ptr<rref::Protocol> rrefs;
  dist::PassTable passes;
  rpc::GroupShutdown shutdown;

 private:
  std::mutex mutex_;
  std::list<Promise<Value>> awaited_;
};

}  // namespace weft
