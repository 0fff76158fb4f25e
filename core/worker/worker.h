#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "core/function/make_function.h"
#include "core/worker/caller.h"
#include "core/worker/options.h"
#include "core/worker/pass.h"
#include "core/worker/profile.h"

namespace weft {
class Registry;
namespace rpc {
struct Environment;
class Membership;
}  // namespace rpc

// A member or a client of a group: it serves its registered functions and the built-in operators,
// and makes calls. A process may have any number. Thread-safe once started. Failures throw Error.
//
//   weft::Worker worker({.name = "server"});
//   worker.Register("double", [](const weft::Tensor& x) { return x * 2; });
//   worker.Start();
//   worker.Shutdown();  // Serves until every member has come this far.
class Worker : public Caller {
 public:
  // Only checks the options.
  explicit Worker(WorkerOptions options = {});
  // A started worker, for one that registers nothing that others call straight away.
  static Worker Join(WorkerOptions options = {});
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  // Calls Stop().
  ~Worker();

  // With the defaults filled in.
  const WorkerOptions& options() const;

  // Serves `handler` under a name, or under a schema that also gives parameters names and defaults.
  // MakeFunction says what it may take and return. The name "Class.method" makes it a method of
  // the Objects of that class. It may run on several threads at once.
  template <class F>
  void Register(std::string_view name_or_schema, F handler) {
    Register(MakeFunction(name_or_schema, std::move(handler)));
  }
  void Register(Function function);

  // Begins to serve. In a static group it first waits until every member has joined. In a dynamic
  // one it returns once the members know of this worker. In both it may take the place of a member
  // that has died.
  void Start();

  // A member of a static group serves until every member has called this and no call is active
  // anywhere, then stops. Any other worker finishes the calls that it is part of and leaves, while
  // the rest carry on. If a member is lost or `timeout` passes first, it stops all the same and
  // throws. Zero is no limit.
  void Shutdown(Duration timeout = kNoLimit);
  // The same, except that even a member of a static group leaves while the rest carry on, as for a
  // restart. Another thread's Shutdown() then fails.
  void Leave(Duration timeout = kNoLimit);
  // Stops without waiting for any peer. Pending calls fail, as does a Start() on another thread. It
  // waits for running handlers, unless it is called from one.
  void Stop();

 private:
  friend class Plumbing;
  struct Parts;
  struct Started {};
  Worker(WorkerOptions options, Started);

  // What it serves, operators included. Throws once it has shut down.
  std::shared_ptr<const Registry> functions() const;
  // Starts in an environment that the caller runs, as a simulation does. One thread cannot wait
  // for the members of a static group, so it can give them instead.
  void StartIn(const rpc::Environment& environment, std::shared_ptr<rpc::Membership> group);
  // For a started worker. Has the calling thread read the network and run handlers, until `enough`
  // is set or a caller needs to read for itself. Another thread that sets it calls RecallThreads().
  void LendThread(const std::atomic<bool>& enough) const;
  void RecallThreads() const;
  // Whether the calling thread is waiting for a future. A lent one cannot return until that ends.
  static bool ThisThreadWaits();

  void ClaimStart();
  void Run(const rpc::Environment& environment, std::shared_ptr<rpc::Membership> group,
           std::unique_ptr<class Meeting> meeting, std::unique_ptr<class Platform> platform);

  const std::shared_ptr<Parts> parts_;
};

}  // namespace weft
