#pragma once

#include <memory>
#include <mutex>

#include "core/net/scheduler.h"
#include "core/rpc/agent.h"
#include "core/store/store.h"
#include "core/store/store_server.h"
#include "core/transport/network.h"
#include "core/worker/options.h"

namespace weft {

// What a worker takes from the operating system: threads, sockets and the group's store.
class Platform {
 public:
  // Binds the listeners. `options` are resolved. Throws Error.
  explicit Platform(const WorkerOptions& options);
  ~Platform() { Close(); }

  rpc::Environment environment() const { return {reactor_, scheduler_, network_}; }
  // Waits for the other members, or until `abandoned` is set. Throws Error.
  rpc::Membership Meet(const std::atomic<bool>& abandoned);
  // Frees the store for the next group. Call it only once every member has joined. Thread-safe.
  void Leave();

  net::Scheduler& scheduler() const { return *scheduler_; }
  // Closes everything and waits for running handlers. Not on one of its own threads.
  void Close();

 private:
  const WorkerOptions options_;
  const std::shared_ptr<net::Reactor> reactor_;
  const std::shared_ptr<transport::SocketNetwork> network_;
  const Ref<net::Scheduler> scheduler_;
  bool closed_ = false;

  std::mutex store_mutex_;
  std::unique_ptr<StoreServer> store_server_;
  std::unique_ptr<Store> store_;
};

}  // namespace weft
