// The life of a task: starting, parking, waking and ending.

#include "core/script/runtime/task.h"

#include "absl/cleanup/cleanup.h"
#include "core/base/parallel.h"
#include "core/script/runtime/boundary.h"
#include "core/script/runtime/call_watch.h"
#include "core/worker/plumbing.h"

namespace weft::script {
namespace {

// Scripts that call each other through the host share a thread's stack only so far.
constexpr int kMaxTasksOnStack = 8;
constinit thread_local int tasks_on_stack = 0;

// A trace shows this many frames at each end of a task's stack.
constexpr size_t kFramesShown = 8;
// An error that has crossed many workers gets no more frames once it is this long.
constexpr size_t kMaxTraceBytes = 16 << 10;

}  // namespace

Value ScriptTask::Serve(const std::shared_ptr<const Program>& program, const Routine& routine,
                        const CallContext& call, absl::Span<Value> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    try {
      arguments[i] = Import(arguments[i], routine.parameters[i], program->types);
    } catch (const Error& error) {
      Throw(Failure(error.code(), "%s: argument %d: %s", routine.name, i + 1, error.message()));
    }
  }
  const Ref<ScriptTask> task = MakeRef<ScriptTask>(program, Request(call), call.call);
  if (const Duration timeout = call.call ? Duration() : task->request_.default_timeout();
      timeout != Duration()) {
    task->deadline_ = DeadlineAfter(task->request_.Now(), timeout);
  }
  task->Begin(routine);
  std::ranges::move(arguments, task->registers_.begin());

  Pause pause = Pause::kYield;
  try {
    if (tasks_on_stack < kMaxTasksOnStack) pause = task->Run();
  } catch (...) {
    Throw(task->EndWithCurrentException());
  }
  if (pause == Pause::kFinished) {
    task->End();
    return std::move(task->result_);
  }
  task->MakeResumable();
  const Future<Value> result = task->promise_->future();
  task->Park(pause);
  return result;
}

Future<Value> ScriptTask::Fork(const Routine& routine, Value::Items arguments) {
  const Ref<ScriptTask> fork = MakeRef<ScriptTask>(program_, request_, call_);
  fork->root_ = Ref<ScriptTask>(&root());
  fork->inherited_ = caller();
  // It may outlast the call, and the call's deadline with it.
  fork->deadline_ = std::min(deadline_, DeadlineAfter(request_.Now(), request_.time_left()));
  fork->Begin(routine);
  std::ranges::move(arguments, fork->registers_.begin());
  fork->MakeResumable();
  Future<Value> result = fork->promise_->future();
  fork->Park(Pause::kYield);
  return result;
}

const Caller& ScriptTask::caller() const {
  if (!passes_.empty()) return *passes_.back();
  return inherited_ ? *inherited_ : request_;
}

uint64_t ScriptTask::BeginPass() {
  return passes_.emplace_back(std::make_unique<Pass>(caller().BeginPass()))->id();
}

void ScriptTask::EndPass() {
  passes_.pop_back();
  left_pass_ = true;
}

void ScriptTask::Begin(const Routine& routine) {
  PushFrame(routine);
  if (program_->tasks.fetch_add(1, std::memory_order_relaxed) < kMaxTasks) return;
  End();
  Throw(Failure(Code::kResourceExhausted, "a script may have at most %d calls and forks under way",
                kMaxTasks));
}

ScriptTask::Pause ScriptTask::Run() {
  const autograd::Mode outer_mode = std::exchange(autograd::mode, mode_);
  ++tasks_on_stack;
  const absl::Cleanup leave = [&] {
    --tasks_on_stack;
    mode_ = std::exchange(autograd::mode, outer_mode);
  };
  const ThreadBudget::Scope budget(request_.thread_budget());
  Pause pause = Pause::kRescope;
  while (pause == Pause::kRescope) {
    const ParameterScope parameters = caller().UseParameters();
    const profile::Scope recording(Plumbing::RecorderOf(caller()));
    // What it reads next should show the steps that it took in the pass.
    if (std::exchange(left_pass_, false)) Snapshot::Current()->Unpin();
    pause = TakeTurns() ? Execute() : Pause::kWaiting;
    if (pause == Pause::kFinished)
      result_ = root_ ? MakeRef<Kept>(std::move(result_)) : Export(result_);
  }
  return pause;
}

void ScriptTask::MakeResumable() {
  promise_ = request_.NewPromise();
  executor_ = promise_->future().state()->executor();
  // The hook goes when the promise has its outcome, which ends the cycle.
  promise_->OnCancel([self = Ref<ScriptTask>(this)] { self->Interrupt(); });
}

void ScriptTask::Resume() {
  if (watch_ticket_ != 0) root().StopWatching(*this);
  Pause pause = Pause::kFinished;
  try {
    CheckWanted();
    pause = Run();
  } catch (...) {
    promise_->Fail(EndWithCurrentException());
    return;
  }
  if (pause != Pause::kFinished) return Park(pause);
  End();
  const Value result = std::move(result_);
  const Promise<Value> promise = *std::exchange(promise_, std::nullopt);
  if (result.kind() == Value::Kind::kFuture) {
    promise.OnCancel([answer = result.ToFuture()] { answer.Cancel(); });
    promise.Follow(result.ToFuture());
  } else {
    promise.Set(result);
  }
}

void ScriptTask::Park(Pause pause) {
  Ref<ScriptTask> self(this);
  if (pause == Pause::kYield) return executor_->Post([self = std::move(self)] { self->Resume(); });
  const Future<Value> awaited = awaited_;
  if (needs_watch_) root().Watch(*this);
  if (deadline_ != kNever && !alarm_)
    alarm_ = Plumbing::ClockOf(request_).RunAt(deadline_, [self] { self->Interrupt(); });
  // From here on another thread may be running it.
  parked_ = true;
  awaited.OnReady([self](const Future<Value>&) { self->Wake(); });
  if (interrupted_ || root().interrupted_) Wake();
}

void ScriptTask::Wake() {
  if (parked_.exchange(false)) executor_->Post([self = Ref<ScriptTask>(this)] { self->Resume(); });
}

void ScriptTask::Interrupt() {
  interrupted_ = true;
  std::unique_lock lock(watch_mutex_);
  const auto sleepers = std::exchange(watched_, {});
  lock.unlock();
  for (const auto& [ticket, sleeper] : sleepers) sleeper->Wake();
  Wake();
}

void ScriptTask::Watch(ScriptTask& sleeper) {
  std::unique_lock lock(watch_mutex_);
  sleeper.watch_ticket_ = ++watch_tickets_;
  watched_.emplace(sleeper.watch_ticket_, &sleeper);
  lock.unlock();
  if (!call_) return;
  sleeper.call_ticket_ =
      WatchCall(call_, request_, [self = Ref<ScriptTask>(this)] { self->Interrupt(); });
}

void ScriptTask::StopWatching(ScriptTask& sleeper) {
  if (call_) StopWatchingCall(call_, sleeper.call_ticket_);
  const std::lock_guard lock(watch_mutex_);
  watched_.erase(std::exchange(sleeper.watch_ticket_, 0));
}

void ScriptTask::CheckWanted() const {
  const bool overdue = deadline_ != kNever && request_.Now() >= deadline_;
  if (!overdue && !interrupted_ && !(root_ && root_->interrupted_) && !request_.cancelled()) return;
  if (overdue || request_.time_left() == Duration::zero()) {
    Throw(absl::DeadlineExceededError("the script was stopped at its deadline"));
  }
  Throw(absl::CancelledError("the script was cancelled"));
}

bool ScriptTask::TakeTurns() {
  Future<Value> handover = turns_.Take();
  if (!handover.valid()) return true;
  awaited_ = std::move(handover);
  needs_watch_ = true;
  return false;
}

void ScriptTask::End() {
  if (alarm_) Plumbing::ClockOf(request_).Cancel(*alarm_);
  turns_.Clear();
  if (awaited_.valid() && !needs_watch_) awaited_.Cancel();
  awaited_ = {};
  frames_ = {};
  registers_ = std::vector<Value>();
  passes_.clear();
  program_->tasks.fetch_sub(1, std::memory_order_relaxed);
}

absl::Status ScriptTask::EndWithCurrentException() {
  const absl::Status cause = rpc::MayHaveRun(CurrentExceptionStatus());
  std::string message(cause.message());
  if (message.size() < kMaxTraceBytes) message += Trace();
  absl::Status error(cause.code(), message);
  cause.ForEachPayload(
      [&](absl::string_view key, const absl::Cord& payload) { error.SetPayload(key, payload); });
  End();
  // Nobody is left to want what its forks compute.
  if (!root_) Interrupt();
  return error;
}

std::string ScriptTask::Trace() const {
  std::vector<Frame> shown;
  std::copy_if(frames_.rbegin(), frames_.rend(), std::back_inserter(shown),
               [](const Frame& frame) { return frame.routine->source != nullptr; });
  std::string trace;
  for (size_t i = 0; i < shown.size(); ++i) {
    if (i == kFramesShown && shown.size() > 2 * kFramesShown) {
      absl::StrAppendFormat(&trace, "\n  ... %d more calls", shown.size() - 2 * kFramesShown);
      i = shown.size() - kFramesShown;
    }
    const Routine& routine = *shown[i].routine;
    const Offset place = routine.places[shown[i].at - routine.code.data()];
    absl::StrAppendFormat(&trace, "\n  at %s (%s) on %s", routine.name,
                          routine.source->Locate(place), request_.info().name);
    if (i == 0) trace += "\n" + routine.source->Excerpt(place, "    ");
  }
  return trace;
}

Value::Items NativeCall::From(size_t first) const {
  Value::Items items;
  items.reserve(size() - first);
  for (size_t i = first; i < size(); ++i) items.push_back((*this)[i]);
  return items;
}

Value NativeCall::Imported(const Value& value) const {
  return Import(value, site.type, task.program().types);
}

}  // namespace weft::script
