#include "core/base/future.h"

#include <condition_variable>
#include <memory>

#include "core/base/clock.h"

namespace weft {
namespace {

bool SleepUntilReady(FutureCore& future, Duration timeout) {
  // Shared, because the callback outlives a wait that times out.
  struct Signal {
    std::mutex mutex;
    std::condition_variable changed;
  };
  auto signal = std::make_shared<Signal>();
  future.OnReady([signal](FutureCore&) {
    const std::lock_guard lock(signal->mutex);
    signal->changed.notify_one();
  });
  std::unique_lock lock(signal->mutex);
  return signal->changed.wait_until(lock, DeadlineAfter(std::chrono::steady_clock::now(), timeout),
                                    [&] { return future.ready(); });
}

}  // namespace

bool Executor::Await(FutureCore& future, Duration timeout) {
  return SleepUntilReady(future, timeout);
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
  if (ready() || (executor_ ? executor_->Await(*this, timeout) : SleepUntilReady(*this, timeout))) {
    return status_;
  }
  return Failure(Code::kDeadlineExceeded, "no result within %s", FormatDuration(timeout));
}

bool FutureCore::Fail(absl::Status error) {
  if (!Claim()) return false;
  status_ =
      error.ok() ? absl::InternalError("a future was failed with an OK status") : std::move(error);
  Publish();
  return true;
}

void FutureCore::DropPromise() {
  if (claimed_.load(std::memory_order_acquire)) return;
  if (promises_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    Fail(absl::AbortedError("the promise was dropped without a result"));
  }
}

void FutureCore::Publish() {
  std::vector<Callback> callbacks;
  {
    const std::lock_guard lock(mutex_);
    ready_.store(true, std::memory_order_release);
    callbacks.swap(callbacks_);
  }
  if (callbacks.empty()) return;
  // A callback may destroy the promise that is being fulfilled.
  const Ref<FutureCore> keep_alive(this);
  for (Callback& callback : callbacks) callback(*this);
}

Future<Done> AllOfCores(std::vector<Ref<FutureCore>> futures, Ref<Executor> executor) {
  // Reports as it is destroyed, which happens once every callback has let go of it.
  struct Tally {
    Tally(size_t count, Ref<Executor> executor) : statuses(count), promise(std::move(executor)) {}
    ~Tally() {
      absl::Status first;
      for (const absl::Status& status : statuses) first.Update(status);
      promise.Finish(first);
    }
    std::vector<absl::Status> statuses;
    Promise<Done> promise;
  };
  auto tally = std::make_shared<Tally>(futures.size(), std::move(executor));
  for (size_t i = 0; i < futures.size(); ++i) {
    futures[i]->OnReady([tally, i](FutureCore& done) mutable {
      tally->statuses[i] = done.status();
      tally.reset();
    });
  }
  return tally->promise.future();
}

}  // namespace weft
