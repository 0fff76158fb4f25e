#include "core/base/future.h"

#include <deque>

#include "absl/cleanup/cleanup.h"
#include "core/base/clock.h"

namespace weft {
namespace {

// A callback may complete another future, and so on along a chain of any length. Beyond this depth
// the rest of the chain runs in a loop rather than further down the stack.
constexpr int kMaxCallbackDepth = 32;

struct Deferred {
  Ref<FutureCore> future;
  std::vector<FutureCore::Callback> callbacks;
};
constinit thread_local int callback_depth = 0;
constinit thread_local std::deque<Deferred>* deferred = nullptr;

// Destroying a callback may drop a promise, so that too happens in here.
void RunAndDrop(FutureCore& future, std::vector<FutureCore::Callback> callbacks) {
  for (FutureCore::Callback& callback : callbacks) callback(future);
}

void RunAll(std::deque<Deferred>& chain) {
  while (!chain.empty()) {
    Deferred next = std::move(chain.front());
    chain.pop_front();
    RunAndDrop(*next.future, std::move(next.callbacks));
  }
}

}  // namespace

bool Executor::Await(FutureCore& future, Duration timeout) {
  return future.SleepUntilReady(timeout);
}

bool FutureCore::SleepUntilReady(Duration timeout) {
  std::unique_lock lock(mutex_);
  if (!sleepers_) sleepers_ = std::make_unique<std::condition_variable>();
  return sleepers_->wait_until(lock, DeadlineAfter(std::chrono::steady_clock::now(), timeout),
                               [this] { return ready(); });
}

bool FutureCore::ReadyWithin(Duration timeout) {
  if (ready() || timeout <= Duration::zero()) return ready();
  // A callback that blocks may be waiting for those that are queued behind it, or that would be.
  std::deque<Deferred>* const chain = std::exchange(deferred, nullptr);
  const int depth = std::exchange(callback_depth, 0);
  const absl::Cleanup resume = [=] {
    deferred = chain;
    callback_depth = depth;
  };
  if (chain != nullptr) RunAll(*chain);
  return executor_ ? executor_->Await(*this, timeout) : SleepUntilReady(timeout);
}

void FutureCore::OnReady(Callback callback) {
  if (!ready()) {
    const std::lock_guard lock(mutex_);
    if (!ready()) {
      callbacks_.push_back(std::move(callback));
      return;
    }
  }
  callback(*this);
}

absl::Status FutureCore::Wait(Duration timeout) {
  if (ReadyWithin(timeout)) return status_;
  return Failure(Code::kDeadlineExceeded, "no result within %s", FormatDuration(timeout));
}

bool FutureCore::Fail(absl::Status error) {
  if (!Claim()) return false;
  status_ =
      error.ok() ? absl::InternalError("a future was failed with an OK status") : std::move(error);
  Publish();
  return true;
}

bool FutureCore::Cancel() {
  if (!Claim()) return false;
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  Task hook = std::exchange(on_cancel_, nullptr);
  lock.unlock();
  if (hook) hook();
  status_ = absl::CancelledError("it was cancelled");
  Publish();
  return true;
}

void FutureCore::OnCancel(Task hook) {
  std::unique_lock lock(mutex_);
  if (cancelled_) {
    lock.unlock();
    hook();
  } else if (!ready()) {
    on_cancel_.swap(hook);
  }
}

void FutureCore::DropPromise() {
  if (claimed_.load(std::memory_order_acquire)) return;
  if (promises_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    Fail(absl::AbortedError("the promise was dropped without a result"));
  }
}

void FutureCore::Inherit(const FutureCore& source) {
  status_ = source.status_;
  if (!executor_) inherited_ = source.callback_executor();
}

void FutureCore::Publish() {
  std::vector<Callback> callbacks;
  Task unused_hook;
  Ref<FutureCore> slept_on;
  {
    const std::lock_guard lock(mutex_);
    if (on_cancel_) unused_hook = std::exchange(on_cancel_, nullptr);
    ready_.store(true, std::memory_order_release);
    callbacks.swap(callbacks_);
    if (sleepers_) slept_on = Ref<FutureCore>(this);
  }
  // Under the lock, a sleeper that woke on this core would at once have to sleep again.
  if (slept_on) sleepers_->notify_all();
  if (!callbacks.empty()) RunCallbacks(std::move(callbacks));
}

void FutureCore::RunCallbacks(std::vector<Callback> callbacks) {
  // A callback may destroy the promise that is being fulfilled.
  Ref<FutureCore> self(this);
  if (deferred != nullptr) {
    deferred->push_back({std::move(self), std::move(callbacks)});
  } else if (callback_depth < kMaxCallbackDepth) {
    ++callback_depth;
    RunAndDrop(*this, std::move(callbacks));
    --callback_depth;
  } else {
    std::deque<Deferred> chain;
    chain.push_back({std::move(self), std::move(callbacks)});
    deferred = &chain;
    RunAll(chain);
    deferred = nullptr;
  }
}

Future<Done> AllOfCores(std::vector<Ref<FutureCore>> futures, Ref<Executor> executor) {
  // Reports as it is destroyed, which happens once every callback has let go of it.
  struct Tally {
    Tally(size_t count, Ref<Executor> executor)
        : statuses(count), executors(executor ? 0 : count), promise(std::move(executor)) {}
    ~Tally() {
      absl::Status first;
      for (const absl::Status& status : statuses) first.Update(status);
      // Then() callbacks must run where they would for its parts, and not on the network's thread.
      std::erase(executors, nullptr);
      if (executors.empty()) {
        promise.Finish(first);
        return;
      }
      const Promise<Done> source(executors.front());
      source.Finish(first);
      promise.Follow(source.future());
    }
    std::vector<absl::Status> statuses;
    std::vector<Ref<Executor>> executors;
    Promise<Done> promise;
  };
  auto tally = std::make_shared<Tally>(futures.size(), std::move(executor));
  for (size_t i = 0; i < futures.size(); ++i) {
    futures[i]->OnReady([tally, i](FutureCore& done) mutable {
      tally->statuses[i] = done.status();
      if (!tally->executors.empty()) tally->executors[i] = done.callback_executor();
      tally.reset();
    });
  }
  return tally->promise.future();
}

}  // namespace weft
