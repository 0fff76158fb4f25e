#include "core/worker/worker.h"

#include <thread>

#include "absl/strings/str_join.h"
#include "core/base/log.h"
#include "core/dist/backward.h"
#include "core/dist/optimizer.h"
#include "core/ops/builtin.h"
#include "core/worker/hosted.h"
#include "core/worker/meeting.h"
#include "core/worker/platform.h"
#include "core/worker/resolution.h"
#include "core/worker/runtime.h"

namespace weft {
namespace {

absl::Status Overdue(const Runtime& runtime, Duration timeout) {
  const rpc::Membership& group = runtime.agent->group();
  std::string reason;
  if (const std::vector<std::string> awaited = runtime.shutdown.Awaited(); !awaited.empty()) {
    reason = "still waiting for " + rpc::ListNames(awaited);
  } else if (group.self()->member.rank == 0) {
    reason = "a handler or a callback has not finished";
  } else {
    reason = absl::StrFormat("\"%s\" leads it, and is waiting for a member or a call",
                             group.members().front()->name());
  }
  return Failure(Code::kDeadlineExceeded, "the group did not shut down within %s: %s",
                 FormatDuration(timeout), reason);
}

absl::Status ReportLeaks(const Runtime& runtime, const std::string& on_leak) {
  constexpr size_t kListed = 16;
  std::vector<std::string> leaks = runtime.rrefs->DescribeLeaks();
  if (leaks.empty() || on_leak == "ignore") return absl::OkStatus();
  const size_t count = leaks.size();
  leaks.resize(std::min(count, kListed));
  const std::string report =
      absl::StrFormat("worker \"%s\" shut down with %d of its values still referred to: %s%s",
                      runtime.agent->group().self()->name(), count, absl::StrJoin(leaks, "; "),
                      count > kListed ? "; ..." : "");
  if (on_leak == "error") return absl::FailedPreconditionError(report);
  Log(LogLevel::kWarning, report);
  return absl::OkStatus();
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
      meeting->Close();
      runtime.passes.Clear();
      runtime.rrefs->Clear();
      // Handlers may hold RRefs and callers, which hold the runtime.
      std::unique_lock lock(mutex);
      const std::shared_ptr<Registry> dropped = std::move(functions);
      lock.unlock();
    });
  }
  bool IsOwnThread() const { return platform && platform->scheduler().IsPoolThread(); }
  void ExpectOutsider(const char* method) const {
    if (!IsOwnThread()) return;
    Throw(Failure(Code::kFailedPrecondition,
                  "%s waits for handlers and callbacks to end, so one of them cannot call it",
                  method));
  }

  WorkerOptions options;
  // Orders Register, Start and Stop. Once started, `platform` and the runtime never change.
  std::mutex mutex;
  bool starting = false;
  std::stop_source stop;
  std::shared_ptr<Registry> functions =
      std::make_shared<Registry>(BuiltinOperators, hosted::WhyNotServed);
  // Null in an environment that the caller runs.
  std::unique_ptr<Platform> platform;
  std::unique_ptr<Meeting> meeting;
  std::atomic<bool> shutdown_requested{false};
  std::atomic<bool> leaving{false};
  // A wait for it ends when the worker stops.
  const Promise<Value> never;
  // For the threads that ask after the first.
  const Promise<Value> shutdown_outcome;
  std::once_flag torn_down;
  std::atomic<std::thread::id> tearing_down;
};

Worker::Worker(WorkerOptions options) : parts_(std::make_shared<Parts>()) {
  parts_->options = Resolve(std::move(options));
  dist::AddBackwardFunctions(*parts_->functions);
  dist::AddOptimizerFunctions(*parts_->functions,
                              [](const CallContext& context, const std::string& name) {
                                return Request(context).FindAlgorithm(name);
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

std::shared_ptr<const Registry> Worker::functions() const {
  const std::lock_guard lock(parts_->mutex);
  if (!parts_->functions) Throw(absl::FailedPreconditionError("the worker has shut down"));
  return parts_->functions;
}

void Worker::Start() {
  ClaimStart();
  auto meeting = std::make_unique<Meeting>(options());
  auto platform = std::make_unique<Platform>(options(), meeting->Reach(parts_->stop.get_token()));
  const rpc::Environment environment = platform->environment();
  Run(environment, nullptr, std::move(meeting), std::move(platform));
}

void Worker::StartIn(const rpc::Environment& environment, std::shared_ptr<rpc::Membership> group) {
  ClaimStart();
  auto meeting = std::make_unique<Meeting>(options());
  if (!group) meeting->Reach(parts_->stop.get_token());
  Run(environment, std::move(group), std::move(meeting), nullptr);
}

void Worker::ClaimStart() {
  const std::lock_guard lock(parts_->mutex);
  if (std::exchange(parts_->starting, true) || parts_->stop.stop_requested()) {
    Throw(absl::FailedPreconditionError("a worker can be started only once, and not after Stop"));
  }
}

void Worker::Run(const rpc::Environment& environment, std::shared_ptr<rpc::Membership> group,
                 std::unique_ptr<Meeting> meeting, std::unique_ptr<Platform> platform) {
  meeting->SetAddress(environment.network->address());
  if (!group) group = meeting->Meet(parts_->stop.get_token());
  {
    const std::lock_guard lock(parts_->mutex);
    if (parts_->stop.stop_requested())
      Throw(absl::CancelledError("the worker was stopped as it started"));
    parts_->platform = std::move(platform);
    parts_->meeting = std::move(meeting);
    runtime_ =
        std::make_shared<Runtime>(environment, group, parts_->functions, options(),
                                  [meeting = parts_->meeting.get()] { meeting->Dissolve(); });
    runtime_->program_store = parts_->meeting->program_store();
    runtime_->agent->Start();
    if (parts_->platform) parts_->platform->scheduler().Start();
  }
  try {
    parts_->meeting->Enlist(*runtime_, parts_->stop.get_token());
  } catch (...) {
    Stop();
    throw;
  }
}

void Worker::Shutdown(Duration timeout) {
  timeout = CheckedTimeout(timeout);
  Runtime& running = runtime();
  parts_->ExpectOutsider("Shutdown");
  if (running.agent->stopped()) return Stop();
  const Future<Value> outcome = parts_->shutdown_outcome.future();
  absl::Status status;
  if (parts_->shutdown_requested.exchange(true)) {
    running.Await(outcome, timeout).IgnoreError();
    status = outcome.ready()
                 ? outcome.status()
                 : Failure(Code::kDeadlineExceeded, "the worker did not shut down within %s",
                           FormatDuration(timeout));
  } else {
    if (options().world_size) {
      const Future<Done> agreed = running.shutdown.Request();
      status = agreed.ReadyWithin(timeout) ? agreed.status() : Overdue(running, timeout);
      // The others may well be leaving too, which must not cut this one's last calls short.
      if (parts_->leaving) running.Await(parts_->never.future(), timeout).IgnoreError();
    } else {
      status = running.Leave([&] { return parts_->meeting->Unlist(running); }, timeout);
    }
    if (status.ok()) status = ReportLeaks(running, options().on_leak);
    parts_->shutdown_outcome.Finish(status);
  }
  Stop();
  ThrowIfError(status);
}

void Worker::Leave(Duration timeout) {
  if (!options().world_size) return Shutdown(timeout);
  timeout = CheckedTimeout(timeout);
  Runtime& running = runtime();
  parts_->ExpectOutsider("Leave");
  if (running.agent->stopped()) return Stop();
  parts_->leaving = true;
  const absl::Status status =
      running.Leave([&] { return running.agent->group().members(); }, timeout);
  Stop();
  ThrowIfError(status);
}

void Worker::Stop() {
  // Copies, since a callback that runs below may destroy this object.
  const std::shared_ptr<Parts> parts = parts_;
  std::unique_lock lock(parts->mutex);
  parts->stop.request_stop();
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
