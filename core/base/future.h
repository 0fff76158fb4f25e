#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/executor.h"
#include "core/base/ref.h"

namespace weft {

// What every future has, whatever its value: an outcome set once, and callbacks. Thread-safe.
class FutureCore : public RefCounted {
 public:
  using Callback = absl::AnyInvocable<void(FutureCore&)>;

  explicit FutureCore(Ref<Executor> executor) : executor_(std::move(executor)) {}

  bool ready() const { return ready_.load(std::memory_order_acquire); }
  // Meaningful once ready.
  const absl::Status& status() const { return status_; }
  const Ref<Executor>& executor() const { return executor_; }
  // Where Then() callbacks run. Meaningful once ready.
  const Ref<Executor>& callback_executor() const { return executor_ ? executor_ : inherited_; }

  // Runs `callback` on the thread that completes the future, or at once if it is ready.
  void OnReady(Callback callback);
  // The outcome, or DEADLINE_EXCEEDED (which leaves the future as it was).
  absl::Status Wait(Duration timeout);
  bool ReadyWithin(Duration timeout);
  // The same, without helping the executor.
  bool SleepUntilReady(Duration timeout);

  bool Fail(absl::Status error);
  // Runs the hook, then fails with CANCELLED. False if it has an outcome already.
  bool Cancel();
  // Sets the one hook, which must not block or throw. It runs at once if Cancel() came first.
  void OnCancel(Task hook);
  void AddPromise() { promises_.fetch_add(1, std::memory_order_relaxed); }
  void DropPromise();

 protected:
  // Whoever wins Claim() stores the value and then calls Publish().
  bool Claim() { return !claimed_.exchange(true, std::memory_order_acq_rel); }
  void Publish();
  // Between the two: takes the status of `source`, and its executor if there is none here.
  void Inherit(const FutureCore& source);

 private:
  void RunCallbacks(std::vector<Callback> callbacks);

  std::atomic<int32_t> promises_{1};
  std::atomic<bool> claimed_{false};
  std::atomic<bool> ready_{false};
  absl::Status status_;
  const Ref<Executor> executor_;
  Ref<Executor> inherited_;
  std::mutex mutex_;
  // Made by the first thread that sleeps.
  std::unique_ptr<std::condition_variable> sleepers_;
  std::vector<Callback> callbacks_;
  bool cancelled_ = false;
  Task on_cancel_;
};

// The value of a future that only tells that something has ended.
struct Done {};

template <class T>
class Promise;

// A shared handle to a result that arrives once. Any thread may use it.
template <class T>
class Future {
 public:
  class State final : public FutureCore {
   public:
    using FutureCore::FutureCore;
    bool Set(T&& result) {
      if (!Claim()) return false;
      value.emplace(std::move(result));
      Publish();
      return true;
    }
    void CopyOutcome(const State& source) {
      if (!Claim()) return;
      Inherit(source);
      if (source.value) value.emplace(*source.value);
      Publish();
    }
    std::optional<T> value;
  };

  // An empty handle; only valid() may be called on it.
  Future() = default;
  explicit Future(Ref<State> state) : state_(std::move(state)) {}

  static Future Ready(T value) {
    Promise<T> promise;
    promise.Set(std::move(value));
    return promise.future();
  }
  static Future Failed(absl::Status error) {
    Promise<T> promise;
    promise.Fail(std::move(error));
    return promise.future();
  }

  bool valid() const { return static_cast<bool>(state_); }
  bool ready() const { return state_->ready(); }

  // Blocks and returns the outcome. If `timeout` passes first, that is DEADLINE_EXCEEDED and the
  // future can be waited on again.
  absl::Status Wait(Duration timeout = kNoLimit) const { return state_->Wait(timeout); }
  bool ReadyWithin(Duration timeout) const { return state_->ReadyWithin(timeout); }
  // Blocks and returns the value, or throws Error.
  T Get(Duration timeout = kNoLimit) const {
    ThrowIfError(Wait(timeout));
    return value();
  }

  // Fails the future with CANCELLED at once, and asks whoever works on it to stop: a call that has
  // not started never will, and a running handler is told. False if it has an outcome already. A
  // future from Then() or AllOf() does not pass this on to its sources.
  bool Cancel() const { return state_->Cancel(); }

  // A future of `callback(*this)`, or of what it throws. The callback may block and make calls: it
  // runs on the future's executor or, for a promise that has none, on the thread that sets it.
  template <class F>
  auto Then(F callback) const {
    using Returned = std::invoke_result_t<F&, const Future&>;
    using Result = std::conditional_t<std::is_void_v<Returned>, Done, Returned>;
    Promise<Result> promise(state_->executor());
    Future<Result> result = promise.future();
    OnReady([promise, callback = std::move(callback)](const Future& done) mutable {
      auto run = [promise, callback = std::move(callback), done]() mutable {
        try {
          if constexpr (std::is_void_v<Returned>) {
            callback(done);
            promise.Set({});
          } else {
            promise.Set(callback(done));
          }
        } catch (...) {
          promise.Fail(CurrentExceptionStatus());
        }
      };
      const Ref<Executor>& executor = done.state_->callback_executor();
      executor ? executor->Post(std::move(run)) : run();
    });
    return result;
  }

  // Calls `callback(*this)` on whichever thread completes the future, which may be the one that
  // reads the network: it must not block or throw. Applications want Then().
  template <class F>
  void OnReady(F callback) const {
    state_->OnReady([callback = std::move(callback)](FutureCore& core) mutable {
      callback(Future(Ref<State>(static_cast<State*>(&core))));
    });
  }

  // These two are meaningful once the future is ready, and value() only if it succeeded.
  const absl::Status& status() const { return state_->status(); }
  const T& value() const { return *state_->value; }

  const Ref<State>& state() const { return state_; }

 private:
  Ref<State> state_;
};

// The writing end of a future. Copies share it, and the first outcome stands. Dropping the last
// copy without an outcome fails the future, so that nobody waits for ever.
template <class T>
class Promise {
 public:
  // Waiters help `executor`, and Then() callbacks run on it.
  explicit Promise(Ref<Executor> executor = nullptr)
      : state_(MakeRef<typename Future<T>::State>(std::move(executor))) {}
  Promise(const Promise& other) : state_(other.state_) { state_->AddPromise(); }
  Promise(Promise&& other) noexcept = default;
  Promise& operator=(Promise other) noexcept {
    std::swap(state_, other.state_);
    return *this;
  }
  ~Promise() {
    if (state_) state_->DropPromise();
  }

  Future<T> future() const { return Future<T>(state_); }
  bool ready() const { return state_->ready(); }

  // Each returns false, and changes nothing, if the future already has an outcome.
  bool Set(T value) const { return state_->Set(std::move(value)); }
  bool Fail(absl::Status error) const { return state_->Fail(std::move(error)); }

  // Succeeds with T's default value if `status` is OK, and fails otherwise.
  bool Finish(absl::Status status) const {
    return status.ok() ? Set(T{}) : Fail(std::move(status));
  }

  // Runs `hook`, which must not block or throw, if the future is cancelled. It replaces any other.
  void OnCancel(Task hook) const { state_->OnCancel(std::move(hook)); }

  // Takes the outcome of `source` when that arrives.
  void Follow(const Future<T>& source) const {
    source.OnReady(
        [promise = *this](const Future<T>& done) { promise.state_->CopyOutcome(*done.state()); });
  }

 private:
  Ref<typename Future<T>::State> state_;
};

// Ready once all of `futures` are, with the first error in their order if any failed.
Future<Done> AllOfCores(std::vector<Ref<FutureCore>> futures, Ref<Executor> executor);

template <class T>
Future<Done> AllOf(const std::vector<Future<T>>& futures) {
  std::vector<Ref<FutureCore>> cores;
  Ref<Executor> executor;
  cores.reserve(futures.size());
  for (const Future<T>& future : futures) {
    cores.emplace_back(future.state());
    if (!executor) executor = future.state()->executor();
  }
  return AllOfCores(std::move(cores), std::move(executor));
}

// Waits for every future, then returns their values in order or throws the first error.
template <class T>
std::vector<T> WaitAll(const std::vector<Future<T>>& futures) {
  for (const Future<T>& future : futures) future.Wait().IgnoreError();
  std::vector<T> values;
  values.reserve(futures.size());
  for (const Future<T>& future : futures) values.push_back(future.Get());
  return values;
}

}  // namespace weft
