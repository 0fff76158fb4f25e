#include "core/worker/runtime.h"

#include "core/function/make_function.h"
#include "core/worker/caller.h"
#include "core/worker/plumbing.h"
#include "core/worker/resolution.h"

namespace weft {
namespace {

constexpr Duration kTimeForLateReplies = std::chrono::seconds(1);
constexpr Duration kTimeToConfirm = std::chrono::seconds(10);

absl::Status Stopped() { return absl::FailedPreconditionError("the worker has shut down"); }

}  // namespace

Runtime::Runtime(rpc::Environment environment, std::shared_ptr<rpc::Membership> group,
                 const std::shared_ptr<Registry>& functions, const WorkerOptions& options,
                 std::function<void()> on_release)
    : threads(options.threads),
      blocks_for_room(options.blocks_for_room),
      deterministic(options.deterministic),
      agent(std::make_shared<rpc::Agent>(std::move(environment), std::move(group), functions,
                                         static_cast<CallHost*>(this))),
      rrefs(std::make_shared<rref::Protocol>(agent)),
      passes(agent),
      collectives(std::make_shared<collectives::Collectives>(agent)),
      announcer(*agent),
      shutdown(*agent, [this, on_release = std::move(on_release)] {
        passes.Clear();
        rrefs->ReleaseForks(/*group_ends=*/true);
        on_release();
      }) {
  agent->set_default_timeout(CheckedTimeout(options.call_timeout));
  agent->liveness().timeout = CheckedTimeout(*options.heartbeat_timeout);
  agent->thread_budget().set_threads(*options.compute_threads);
  agent->limits = {options.max_queued_calls, options.max_queued_bytes,
                   options.on_overload == "refuse"};
  agent->keeps_metrics = options.metrics;
  agent->extensions().control_functions.Add(MakeFunction(kInspect, [this](uint32_t limit) {
    std::vector<Holding> calls = agent->calls_in_flight();
    KeepOldest(calls, limit);
    return std::tuple(Measure(), std::move(calls));
  }));
}

Metrics Runtime::Measure() const {
  Metrics metrics = agent->metrics(threads);
  rrefs->Report(metrics);
  passes.Report(metrics);
  metrics.gauges["collectives"] = static_cast<int64_t>(collectives->open_rounds());
  metrics.gauges["tensor_bytes"] = static_cast<int64_t>(MemoryUsed());
  return metrics;
}

absl::Status Runtime::Await(const Future<Value>& future, Duration timeout) {
  // A promise of the worker's, so that this thread does not count against its pool.
  const Promise<Value> own = agent->NewPromise();
  own.Follow(future);
  std::unique_lock lock(mutex_);
  if (agent->stopped()) return Stopped();
  const auto entry = awaited_.insert(awaited_.end(), own);
  lock.unlock();
  absl::Status outcome = own.future().Wait(timeout);
  lock.lock();
  awaited_.erase(entry);
  return outcome;
}

Value Runtime::AwaitAnswer(const Future<Value>& answer) {
  ThrowIfError(Await(answer, agent->default_timeout()));
  return answer.value();
}

absl::Status Runtime::Leave(const std::function<std::vector<rpc::PeerRef>()>& unlist,
                            Duration timeout) {
  const TimePoint deadline = DeadlineAfter(agent->clock().Now(), timeout);
  absl::Status status;
  // After a failure the later steps are still begun, which is all the help that the others can get.
  const auto await = [&](const char* what, const Future<Value>& future) {
    if (!status.ok()) return;
    status = Await(future, deadline == kNever ? kNoLimit : deadline - agent->clock().Now());
    if (!absl::IsDeadlineExceeded(status)) return;
    status = Failure(status.code(), "the worker did not leave within %s: still waiting for %s",
                     FormatDuration(timeout), what);
  };
  await("its own calls", agent->WhenCallsEnd(nullptr));
  await("the others' calls to it", announcer.AnnounceDeparture(unlist()));
  agent->Refuse(rpc::Refusal::kEveryoneElse);
  await("a handler or a callback", agent->activity()->WhenIdle());
  // They may hold references, which only their receiver can release.
  await("late replies",
        rpc::WhenAllEnd({agent->Within(kTimeForLateReplies, agent->WhenLateRepliesEnd())}));
  await("the references in those", agent->activity()->WhenIdle());
  await("the origins of its passes", passes.HandOver());
  // A receiver that has frozen is found out only later.
  await("the references that it sent",
        rpc::WhenAllEnd({agent->Within(kTimeToConfirm, rrefs->StopLending())}));
  passes.Clear();
  rrefs->ReleaseForks(/*group_ends=*/false);
  await("its releases", agent->activity()->WhenIdle());
  return status;
}

void Runtime::Stop() {
  agent->Stop();
  announcer.Stop();
  std::unique_lock lock(mutex_);
  const std::list<Promise<Value>> awaited = awaited_;
  lock.unlock();
  for (const Promise<Value>& promise : awaited) promise.Fail(Stopped());
}

}  // namespace weft
