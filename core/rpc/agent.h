#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/clock.h"
#include "core/base/future.h"
#include "core/base/parallel.h"
#include "core/function/registry.h"
#include "core/link/link.h"
#include "core/rpc/activity.h"
#include "core/rpc/codec.h"
#include "core/rpc/membership.h"

namespace weft::rpc {

// All that the protocols know of the world.
struct Environment {
  std::shared_ptr<Clock> clock;
  Ref<Executor> executor;
  std::shared_ptr<Network> network;
};

enum class Pace : uint8_t {
  // The caller is about to wait for this call.
  kNow,
  // Leaves at once if alone, and shares a write if others are outstanding.
  kWithOthers,
  // Housekeeping, which rides along with the next message in each direction.
  kLazy,
};

struct CallOptions {
  Duration timeout = kNoLimit;
  Ref<Scope> scope;
  Pace pace = Pace::kNow;
};

struct Request {
  int callee = 0;
  std::string_view function;
  Arguments arguments;
  CallOptions options;
  // What errors call it, if not `function`.
  std::string_view label;
  // A call is *settled* once the callee can no longer start it: it has been answered, was never
  // sent, or its link has closed. A timeout does not settle it. The call keeps its scope and this
  // callback, which must not block, until then; so what they hold cannot be overtaken by it.
  absl::AnyInvocable<void(const absl::Status&)> on_settled;
  // Shutdown does not wait for it.
  bool uncounted = false;
};

class Client;
class Server;

// Makes and serves one worker's calls. Thread-safe once started.
class Agent : public std::enable_shared_from_this<Agent> {
 public:
  // What the layers above add, before Start(). All of it runs on the thread that reads the
  // network, so it must not block. It is not used once the environment has stopped.
  struct Extensions {
    Registry control_functions;
    ObjectDecoders object_decoders;
    std::function<Ref<Scope>(uint64_t id)> enter_scope;
  };

  // `functions` run on the executor, and get `host` in their context. Both must last until the
  // environment has stopped.
  Agent(Environment environment, Membership group, const std::shared_ptr<Registry>& functions,
        CallHost* host, Duration default_timeout);
  ~Agent();

  Extensions& extensions() { return extensions_; }
  void Start();
  // Fails every pending and later call. Requests that have not started never will.
  void Stop();
  bool stopped() const { return stopped_; }

  const Membership& group() const { return group_; }
  Clock& clock() const { return *environment_.clock; }
  Network& network() const { return *environment_.network; }
  // Also the executor for everything that this worker's calls lead to.
  const Ref<Activity>& activity() const { return activity_; }
  Duration default_timeout() const { return default_timeout_; }
  // For the kernels that this worker runs.
  ThreadBudget& thread_budget() const { return thread_budget_; }
  // Never 0, and unique in the group.
  uint64_t NewId();

  Promise<Value> NewPromise() const { return Promise<Value>(activity_); }
  // Runs the function at most once. Never blocks or throws.
  Future<Value> Call(Request request);
  // The same, for a caller that may have reason to fail `result` sooner.
  void Call(Request request, Promise<Value> result);
  // Calls an idempotent control function, again and again if links break, until the callee answers
  // or turns out to be gone.
  Future<Value> Notify(int callee, std::string_view function, Arguments arguments, Pace pace);

  // Keeps `functions` for a thread that is not the environment's, to look in or to Invoke(). Throws
  // Error if they have gone.
  std::shared_ptr<const Registry> HoldFunctions() const;
  // Runs one of `functions` on this thread. A failure gets this worker as its origin.
  absl::StatusOr<Value> Invoke(std::string_view function, CallContext& context,
                               Arguments arguments) const;

  // The transport that calls to `rank` use; empty unless a link is open.
  std::string TransportTo(int rank) const;
  size_t pending_calls() const;

 private:
  struct Notice;
  void Attempt(const std::shared_ptr<Notice>& notice);

  const Environment environment_;
  const Membership group_;
  const Registry& functions_;
  const std::weak_ptr<Registry> functions_if_alive_;
  const Duration default_timeout_;
  const Ref<Activity> activity_;
  std::atomic<bool> stopped_{false};
  std::atomic<uint64_t> ids_issued_{0};
  mutable ThreadBudget thread_budget_{UsableCores()};
  Extensions extensions_;
  const std::unique_ptr<Client> client_;
  const std::unique_ptr<Server> server_;
};

}  // namespace weft::rpc
