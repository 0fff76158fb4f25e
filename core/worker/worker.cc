#include "core/worker/worker.h"

#include <thread>

#include "absl/strings/str_join.h"
#include "core/dist/backward.h"
#include "core/dist/optimizer.h"
#include "core/ops/builtin.h"
#include "core/worker/platform.h"
#include "core/worker/runtime.h"

namespace weft {
namespace {

absl::Status Overdue(const Runtime& runtime, Duration timeout) {
  const rpc::Membership& group = runtime.agent->group();
  std::string reason = absl::StrJoin(
      runtime.shutdown.Awaited(), ", ",
      [&](std::string* out, int rank) { absl::StrAppendFormat(out, "\"%s\"", group.name(rank)); });
  if (!reason.empty()) {
    reason = "still waiting for " + reason;
  } else if (group.own_rank() == 0) {
    reason = "a handler or a callback has not finished";
  } else {
    reason =
        absl::StrFormat("\"%s\" leads it, and is waiting for a member or a call", group.name(0));
  }
  return Failure(Code::kDeadlineExceeded, "the group did not shut down within %s: %s",
                 FormatDuration(timeout), reason);
}

}  // namespace

// Shared, so that a worker that is destroyed by its own handler can be torn down after it returns.
struct Worker::Parts {
  // Not on one of the platform's threads.
  void TearDown(Runtime& runtime) {
    // What runs below, such as a failed call's callback, may itself stop the worker.
    if (tearing_down == std::this_thread::get_id()) return;
    std::call_once(torn_down, [&] {
      tearing_down = std::this_thread::get_id();
      if (platform) platform->Close();
      runtime.passes.Clear();
      runtime.rrefs->Clear();
      // Handlers may hold RRefs and callers, which hold the runtime.
      std::unique_lock lock(mutex);
      const std::shared_ptr<Registry> dropped = std::move(functions);
      lock.unlock();
    });
  }
  bool IsOwnThread() const { return platform && platform->scheduler().IsPoolThread(); }

  WorkerOptions options;
  // Orders Register, Start and Stop. Once started, `platform` and the runtime never change.
  std::mutex mutex;
  bool starting = false;
  std::atomic<bool> stopped{false};
  std::shared_ptr<Registry> functions = std::make_shared<Registry>(&BuiltinOperators());
  // Null in an environment that the caller runs.
  std::unique_ptr<Platform> platform;
  std::once_flag shutdown_requested;
  Future<Done> shutdown_outcome;
  std::once_flag torn_down;
  std::atomic<std::thread::id> tearing_down;
};

Worker::Worker(WorkerOptions options) : parts_(std::make_shared<Parts>()) {
  parts_->options = Resolve(std::move(options));
  dist::AddBackwardFunctions(*parts_->functions);
  dist::AddOptimizerFunctions(*parts_->functions,
                              [](const CallContext& context, const std::string& name) {
                                return Context(context).FindAlgorithm(name);
                              });
}

Worker::Worker(WorkerOptions options, Started) : Worker(std::move(options)) { Start(); }

Worker Worker::Join(WorkerOptions options) { return {std::move(options), Started{}}; }

Worker::~Worker() { Stop(); }

const WorkerOptions& Worker::options() const { return parts_->options; }

void Worker::Register(Function function) {
  const std::string& name = function.schema.full_name();
  if (name.starts_with("weft::")) {
    Throw(InvalidArgument("cannot register \"%s\": names in weft:: are the runtime's own", name));
  }
  const std::lock_guard lock(parts_->mutex);
  if (!parts_->functions) Throw(absl::FailedPreconditionError("the worker has shut down"));
  parts_->functions->Add(std::move(function));
}

void Worker::Start() {
  ClaimStart();
  auto platform = std::make_unique<Platform>(options());
  rpc::Membership group = platform->Meet(parts_->stopped);
  const std::lock_guard lock(parts_->mutex);
  if (parts_->stopped) Throw(absl::CancelledError("the worker was stopped as it started"));
  parts_->platform = std::move(platform);
  Run(parts_->platform->environment(), std::move(group));
  parts_->platform->scheduler().Start();
}

void Worker::StartIn(const rpc::Environment& environment, rpc::Membership group) {
  ClaimStart();
  Run(environment, std::move(group));
}

void Worker::ClaimStart() {
  const std::lock_guard lock(parts_->mutex);
  if (std::exchange(parts_->starting, true) || parts_->stopped) {
    Throw(absl::FailedPreconditionError("a worker can be started only once, and not after Stop"));
  }
}

void Worker::Run(const rpc::Environment& environment, rpc::Membership group) {
  runtime_ = std::make_shared<Runtime>(environment, std::move(group), parts_->functions,
                                       CheckedTimeout(options().call_timeout),
                                       [platform = parts_->platform.get()] {
                                         if (platform != nullptr) platform->Leave();
                                       });
  runtime_->agent->thread_budget().set_threads(*options().compute_threads);
  runtime_->agent->Start();
}

void Worker::Shutdown(Duration timeout) {
  timeout = CheckedTimeout(timeout);
  Runtime& running = runtime();
  if (parts_->IsOwnThread()) {
    Throw(absl::FailedPreconditionError(
        "Shutdown waits for handlers and callbacks to end, so one of them cannot call it"));
  }
  if (running.agent->stopped()) return Stop();
  std::call_once(parts_->shutdown_requested,
                 [&] { parts_->shutdown_outcome = running.shutdown.Request(); });
  const Future<Done>& outcome = parts_->shutdown_outcome;
  outcome.Wait(timeout).IgnoreError();
  const absl::Status status = outcome.ready() ? outcome.status() : Overdue(running, timeout);
  Stop();
  ThrowIfError(status);
}

void Worker::Stop() {
  // Copies, since a callback that runs below may destroy this object.
  const std::shared_ptr<Parts> parts = parts_;
  std::unique_lock lock(parts->mutex);
  parts->stopped = true;
  const std::shared_ptr<Runtime> runtime = runtime_;
  lock.unlock();
  if (!runtime) return;
  runtime->Stop();
  if (parts->IsOwnThread()) {
    std::thread([parts, runtime] { parts->TearDown(*runtime); }).detach();
  } else {
    parts->TearDown(*runtime);
  }
}

void Worker::LendThread(const std::atomic<bool>& enough) const {
  if (parts_->platform) parts_->platform->scheduler().Assist(enough);
}

bool Worker::ThisThreadWaits() { return net::Scheduler::ThisThreadWaits(); }

void Worker::RecallThreads() const {
  if (parts_->platform) parts_->platform->scheduler().Interrupt();
}

}  // namespace weft
