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
  const std::string awaited =
      absl::StrJoin(runtime.shutdown.Awaited(), ", ", [&](std::string* out, int rank) {
        absl::StrAppendFormat(out, "\"%s\"", runtime.agent->group().name(rank));
      });
  return Failure(Code::kDeadlineExceeded, "the group did not shut down within %s: %s",
                 FormatDuration(timeout),
                 awaited.empty() ? "calls were still active" : "still waiting for " + awaited);
}

}  // namespace

// Shared, so that a worker that is destroyed by its own handler can be torn down after it returns.
struct Worker::Parts {
  // Not on one of the platform's threads.
  void TearDown(Runtime& runtime) {
    std::call_once(torn_down, [&] {
      if (platform) platform->Close();
      runtime.passes.Clear();
      runtime.rrefs->Clear();
      // Handlers may hold RRefs and callers, which hold the runtime.
      const std::lock_guard lock(registering);
      functions.reset();
    });
  }
  bool IsOwnThread() const { return platform && platform->IsOwnThread(); }

  WorkerOptions options;
  std::mutex registering;
  std::unique_ptr<Registry> functions = std::make_unique<Registry>(&BuiltinOperators());
  // Null in an environment that the caller runs.
  std::unique_ptr<Platform> platform;
  std::once_flag shutdown_requested;
  Future<Done> shutdown_outcome;
  std::once_flag torn_down;
};

Worker::Worker(WorkerOptions options) : parts_(std::make_shared<Parts>()) {
  parts_->options = Resolve(std::move(options));
  dist::AddBackwardFunctions(*parts_->functions);
  dist::AddOptimizerFunctions(*parts_->functions);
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
  const std::lock_guard lock(parts_->registering);
  if (!parts_->functions) Throw(absl::FailedPreconditionError("the worker has shut down"));
  parts_->functions->Add(std::move(function));
}

void Worker::Start() {
  if (runtime_) Throw(absl::FailedPreconditionError("a worker can be started only once"));
  auto platform = std::make_unique<Platform>(options());
  rpc::Membership group = platform->Meet();
  parts_->platform = std::move(platform);
  StartIn(parts_->platform->environment(), std::move(group));
  parts_->platform->StartThreads();
}

void Worker::StartIn(const rpc::Environment& environment, rpc::Membership group) {
  if (runtime_) Throw(absl::FailedPreconditionError("a worker can be started only once"));
  runtime_ = std::make_shared<Runtime>(environment, std::move(group), *parts_->functions,
                                       CheckedTimeout(options().call_timeout),
                                       [platform = parts_->platform.get()] {
                                         if (platform != nullptr) platform->Leave();
                                       });
  runtime_->agent->Start();
}

Pass Worker::BeginPass() const {
  if (runtime().agent->stopped()) Throw(absl::FailedPreconditionError("the worker has shut down"));
  return Pass(runtime());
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
  if (!runtime_) return;
  runtime_->agent->Stop();
  if (parts_->IsOwnThread()) {
    std::thread([parts = parts_, runtime = runtime_] { parts->TearDown(*runtime); }).detach();
  } else {
    parts_->TearDown(*runtime_);
  }
}

std::string Worker::TransportTo(Target target) const {
  return runtime().agent->TransportTo(RankOf(target));
}

WorkerStats Worker::stats() const {
  const Runtime& running = runtime();
  return {.pending_calls = running.agent->pending_calls(),
          .owned_rrefs = running.rrefs->owned_values(),
          .forks = running.rrefs->forks(),
          .passes = running.passes.size()};
}

}  // namespace weft
