#include "core/worker/runtime.h"

namespace weft {
namespace {

absl::Status Stopped() { return absl::FailedPreconditionError("the worker has shut down"); }

}  // namespace

Runtime::Runtime(rpc::Environment environment, rpc::Membership group,
                 const std::shared_ptr<Registry>& functions, Duration call_timeout,
                 std::function<void()> on_release)
    : agent(std::make_shared<rpc::Agent>(std::move(environment), std::move(group), functions,
                                         static_cast<CallHost*>(this), call_timeout)),
      rrefs(std::make_shared<rref::Protocol>(agent)),
      passes(agent),
      shutdown(*agent, [this, on_release = std::move(on_release)] {
        passes.Clear();
        rrefs->ReleaseForks();
        on_release();
      }) {}

Value Runtime::AwaitAnswer(const Future<Value>& answer) {
  // A promise of the worker's, so that this thread does not count against its pool.
  const Promise<Value> own = agent->NewPromise();
  own.Follow(answer);
  std::unique_lock lock(mutex_);
  if (agent->stopped()) Throw(Stopped());
  const auto entry = awaited_.insert(awaited_.end(), own);
  lock.unlock();
  const absl::Status outcome = own.future().Wait(agent->default_timeout());
  lock.lock();
  awaited_.erase(entry);
  ThrowIfError(outcome);
  return own.future().value();
}

void Runtime::Stop() {
  agent->Stop();
  std::unique_lock lock(mutex_);
  const std::list<Promise<Value>> awaited = awaited_;
  lock.unlock();
  for (const Promise<Value>& promise : awaited) promise.Fail(Stopped());
}

}  // namespace weft
