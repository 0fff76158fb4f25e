#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/base/recorder.h"
#include "core/function/value_traits.h"
#include "core/optim/optimizer.h"
#include "core/rpc/device_map.h"
#include "core/rpc/faults.h"
#include "core/rpc/group_event.h"
#include "core/rpc/metrics.h"
#include "core/rpc/unsent.h"
#include "core/rref/rref.h"
#include "core/tensor/editions.h"

namespace weft {

class Pass;
class Profile;
class Runtime;
class Store;
class ThreadBudget;
namespace collectives {
struct Request;
}
namespace dist {
class PassState;
}
namespace rpc {
struct CallOptions;
struct Peer;
class ServedCall;
}  // namespace rpc

// What a worker holds now. All are zero once the application holds nothing and messages have
// arrived.
struct WorkerStats {
  size_t pending_calls = 0;
  // Values that it keeps for other workers.
  size_t owned_rrefs = 0;
  // References that it holds to other workers' values.
  size_t forks = 0;
  size_t passes = 0;
  // Those that it leads, and those of large tensors that it is in.
  size_t collectives = 0;

  bool operator==(const WorkerStats&) const = default;
};

// Where a call goes: to a worker, or to the value behind an RRef, whose method it then names. It
// borrows its argument, so use it only as a parameter.
class Target {
 public:
  Target(std::string_view name) : where_(name) {}
  Target(const std::string& name) : where_(name) {}
  Target(const char* name) : where_(name) {}
  Target(int rank) : where_(rank) {}
  Target(const WorkerInfo& worker) : where_(worker.name) {}
  Target(const RRef& rref) : where_(rref) {}
  // Any of those, with a WorkerInfo as its tuple. Throws for another kind.
  Target(const Value& value);

 private:
  friend class Caller;
  std::variant<std::string_view, int, RRef> where_;
};

// While it exists, this thread reads one version of the worker's parameters, whatever steps
// others make. Destroy it on the thread that made it.
class ParameterScope {
 public:
  // Of the version that the thread first reads.
  ParameterScope() : scope_(&own_) {}

 private:
  friend class Caller;
  ParameterScope(Ref<RefCounted> holder, Snapshot* snapshot)
      : holder_(std::move(holder)), scope_(snapshot) {}

  const Ref<RefCounted> holder_;
  Snapshot own_;
  const Snapshot::Scope scope_;
};

struct ProfileOptions {
  // Of each operator's tensors.
  bool shapes = false;
  // The bytes of tensors that each operator and range allocates.
  bool memory = false;
  // Also records every request that reaches this worker while it is open, whoever sends it.
  bool serving = false;
};

// While it exists, a profile has a range of that name, and this thread's operators and calls in it.
// Destroy it on the thread that made it.
class ProfileRange {
 private:
  friend class Caller;
  ProfileRange(profile::Recorder* recorder, std::string_view name)
      : scope_(recorder), span_(profile::Kind::kRange, name) {}

  const profile::Scope scope_;
  const profile::Span span_;
};

// The ways to make a call, which a Worker, a Pass and a handler's Request all have. Thread-safe.
//
// Arguments are values of any type that ValueTraits knows, then keywords made with Kw(). They pass
// by value, but a large tensor is sent from its own memory: leave it unchanged until the call has
// been answered. An unknown worker throws at the call.
//
// While a callee has as much of this worker's unanswered as the options allow, even the forms that
// return at once wait for room, or fail if the options say so.
class Caller {
 public:
  // Waits for the result, or throws Error.
  template <class R = Value, class... A>
  R Call(const Target& target, std::string_view function, A&&... arguments) const {
    static_assert(!std::is_same_v<R, std::string_view>, "it would outlive the reply");
    const Future<Value> reply =
        Send(target, function, MakeArguments(std::forward<A>(arguments)...), /*awaited=*/true);
    ThrowIfError(reply.Wait());
    if constexpr (!std::is_void_v<R>) return reply.value().As<R>();
  }

  template <class... A>
  Future<Value> CallAsync(const Target& target, std::string_view function, A&&... arguments) const {
    return Send(target, function, MakeArguments(std::forward<A>(arguments)...), /*awaited=*/false);
  }

  // Returns at once. The result stays on the worker that computes it.
  template <class... A>
  RRef Remote(const Target& target, std::string_view function, A&&... arguments) const {
    return Create(target, function, MakeArguments(std::forward<A>(arguments)...));
  }

  // The value behind `rref`: a copy, or on its owner the value itself.
  template <class R = Value>
  R ToHere(const RRef& rref) const {
    static_assert(!std::is_same_v<R, std::string_view>, "it would outlive the reply");
    return Fetch(rref, /*awaited=*/true).Get().As<R>();
  }
  Future<Value> ToHereAsync(const RRef& rref) const { return Fetch(rref, /*awaited=*/false); }

  // The value's type as a schema spells it ("int", "Tensor"), or an object's class name. It waits
  // for the value to exist, but does not fetch it, and asks only once.
  std::string TypeOf(const RRef& rref) const { return TypeOfAsync(rref).Get().ToString(); }
  Future<Value> TypeOfAsync(const RRef& rref) const;

  // Waits until each of `members`, or of the group if there are none, has given its value, and
  // returns them all by name. This worker must be among them. These count, and fail, as the
  // collectives of a Team with those members and no tag do.
  std::map<std::string, Value> AllGather(Value value,
                                         const std::vector<std::string>& members = {}) const {
    return AllGatherAsync(std::move(value), members).Get().As<std::map<std::string, Value>>();
  }
  Future<Value> AllGatherAsync(Value value, const std::vector<std::string>& members = {}) const;
  void Barrier(const std::vector<std::string>& members = {}) const {
    AllGatherAsync({}, members).Get();
  }

  // An RRef to a value of this worker.
  template <class T>
  RRef Share(T&& value) const {
    return Wrap(ToValue(std::forward<T>(value)));
  }

  // Internal: the untyped forms of those. `awaited` says that the caller is about to wait for the
  // result.
  Future<Value> Send(const Target& target, std::string_view function, Arguments&& arguments,
                     bool awaited) const;
  Future<Value> Fetch(const RRef& rref, bool awaited) const;
  // For a worker without blocks_for_room. Given the future or the RRef of a call that is held, it
  // is ready once that has left or ended. For any other it is not valid().
  Future<Value> WhenSent(const Value& result) const;

  // The same caller, with this timeout for each call. Zero means no limit.
  Caller WithTimeout(Duration timeout) const;
  // The same caller, whose calls and their replies use this map in place of the callee's.
  Caller WithDeviceMap(DeviceMap map) const;
  // The same caller, whose calls no longer share the deadline and the cancellation of the call
  // being served. For work that is to outlast that call.
  Caller Detached() const;
  // The timeout of calls made from now on, through any caller of this worker that has none of its
  // own.
  void SetDefaultTimeout(Duration timeout) const;
  // Zero if there is no limit.
  Duration default_timeout() const;
  // One whose waiters help this worker, and whose Then() callbacks run on its threads.
  Promise<Value> NewPromise() const;

  // A caller like this one, in a new pass.
  Pass BeginPass() const;
  // Internal: a caller like this one, in a pass that has reached this worker. Throws NOT_FOUND
  // otherwise.
  Caller InPass(uint64_t id) const;
  // Of a Pass, or of the Request of a call that was made in one. Backward and gradients need it.
  // Once the pass has ended they throw, and calls belong to no pass.
  std::optional<uint64_t> pass_id() const;

  // Adds the gradient of the scalar roots to every leaf that they reach, on any worker, and waits
  // for all of them. The gradients are kept in the pass, not in the leaves. A backward that fails,
  // times out or is cancelled adds none, and the pass refuses a step until another has succeeded.
  void Backward(const Tensor& root, bool retain_graph = false) const;
  void Backward(const std::vector<Tensor>& roots, bool retain_graph = false) const;
  // Works on this thread until it has waited `patience` for another worker.
  Future<Done> BackwardAsync(const std::vector<Tensor>& roots, bool retain_graph = false,
                             Duration patience = {}) const;
  // From the scalar behind an RRef. On its owner this also works outside a pass, as weft::Backward.
  void BackwardFrom(const RRef& root, bool retain_graph = false) const {
    BackwardFromAsync(root, retain_graph).Get();
  }
  Future<Done> BackwardFromAsync(const RRef& root, bool retain_graph = false) const;
  // Of a leaf of this worker; undefined if no backward has reached it.
  Tensor Gradient(const Tensor& leaf) const;
  // Puts `gradient`, which may be undefined, in place of that. Later ones may be added into it.
  void SetGradient(const Tensor& leaf, const Tensor& gradient) const;
  // The leaves of this worker that a backward has reached, in no particular order.
  std::vector<Tensor> LeavesWithGradients() const;

  // Handlers, backward and messages see one version of the parameters by themselves: that of their
  // pass, or else of their call. This gives any other thread, such as a callback's, the same one.
  // For a caller with neither, it is the version that the thread first reads.
  [[nodiscard]] ParameterScope UseParameters() const;

  // The optimizer algorithm that this worker has registered as the function "optimizer::`name`",
  // with the parameters of an UpdateRule; null if there is none. A DistOptimizer looks on each
  // owner.
  UpdateRule FindAlgorithm(const std::string& name) const;

  // Whether the worker has started and not stopped.
  bool running() const;
  // By the clock that its deadlines go by.
  TimePoint Now() const { return clock().Now(); }
  WorkerInfo info() const;
  // Of a member, or of an RRef's owner.
  WorkerInfo InfoOf(const Target& target) const;
  // In rank order. A static group lists a dead member until it has a successor.
  std::vector<WorkerInfo> members() const;
  // Waits for the first event since the worker started whose number is above `after`. So a loop
  // that passes each event's number back sees each once, in order. The latest 4,096 are kept. Only
  // a timeout of this caller's own limits the wait. Asking opens a link to every member.
  GroupEvent NextGroupEvent(int64_t after = 0) const {
    return NextGroupEventAsync(after).Get().As<GroupEvent>();
  }
  Future<Value> NextGroupEventAsync(int64_t after = 0) const;
  // A part of the group's store for the program's own keys, which lasts as long as that store does.
  std::shared_ptr<Store> store() const;
  // What carries calls to that worker, and what carries large tensors. Both are empty unless a call
  // has opened a link.
  std::string TransportTo(const Target& target) const;
  std::string ChannelTo(const Target& target) const;
  // What carries tensors from and to devices. Also empty if neither worker has one.
  std::string DeviceChannelTo(const Target& target) const;
  // Those of its options, or else those in its device maps and in the members' maps to it.
  std::vector<Device> devices() const;
  // Replaces what this worker does to the messages that it sends. Throws for an unknown kind, and
  // for a negative count or delay.
  void InjectFaults(const Faults& faults) const;
  Faults faults() const;
  WorkerStats stats() const;
  Metrics metrics() const;
  // Its calls in flight, passes and references: the `limit` oldest of each kind.
  std::vector<Holding> holdings(size_t limit = 100) const;

  // A caller like this one, which records what it does.
  Profile BeginProfile(const ProfileOptions& options = {}) const;
  // It does nothing unless this caller, the call that it serves or this thread is being profiled.
  [[nodiscard]] ProfileRange BeginRange(std::string_view name) const { return {recorder(), name}; }

  // Handlers, backward and steps use it. A ThreadBudget::Scope makes your own thread use it too.
  ThreadBudget& thread_budget() const;

 protected:
  Caller() = default;

  // Throws unless the worker has been started.
  Runtime& runtime() const;
  rpc::ServedCall* served() const;

  std::shared_ptr<Runtime> runtime_;
  // Only the id, or 0, so that a caller that is kept does not keep the pass.
  uint64_t pass_ = 0;
  // The call being served, if any; an rpc::ServedCall.
  Ref<RefCounted> served_;
  Ref<profile::Recorder> recorder_;

 private:
  friend class DistOptimizer;
  friend class Plumbing;
  friend class Profile;
  friend class Team;

  // One of this worker's functions, as a callable that runs it on the calling thread and waits for
  // its answer. Null if there is none of that name. It may outlive the worker, and then throws.
  std::function<Value(Arguments)> FindFunction(const std::string& name) const;
  // Runs one on the calling thread, as part of this caller's pass and call. It does not wait, so
  // the result of an asynchronous handler is a future.
  Value RunHere(std::string_view function, Arguments arguments) const;
  Clock& clock() const;
  // Where its events go, or null.
  profile::Recorder* recorder() const;
  std::shared_ptr<rpc::Peer> PeerOf(const Target& target) const;
  Ref<dist::PassState> PassState() const;
  rpc::CallOptions Options(bool awaited) const;
  // Throws unless it is in a pass.
  rpc::CallOptions PassOptions() const;
  RRef Create(const Target& target, std::string_view function, Arguments&& arguments) const;
  RRef Wrap(Value value) const;
  void AwaitRoom(const Future<Value>& call) const;
  Future<Value> RunCollective(collectives::Request request,
                              const std::vector<std::string>& members) const;

  std::optional<Duration> timeout_;
  std::shared_ptr<const DeviceMap> device_map_;
  bool detached_ = false;
};

// What a handler gets if its first parameter is a `const Request&`. Calls made through it belong
// to the same pass as the call being served. Until that is answered, they also share its deadline
// and are cancelled with it. It may be copied and kept.
class Request : public Caller {
 public:
  explicit Request(const CallContext& context);

  // The worker that made the call. A client has the rank kNoRank.
  WorkerInfo caller() const;
  // Whether the answer is no longer wanted: the call was cancelled, its deadline has passed, its
  // link has closed, or this worker has stopped.
  bool cancelled() const;
  // Succeeds when that becomes true, and fails if the call is answered first.
  Future<Value> WhenCancelled() const;
  // Until the deadline, or kNoLimit.
  Duration time_left() const;
};

}  // namespace weft
