#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/executor.h"
#include "core/base/future.h"
#include "core/function/value.h"

namespace weft::rpc {

// Counts a worker's unfinished work (calls made, calls served and posted tasks), so that shutdown
// can tell when the group has gone quiet. As an executor it forwards to the real one. Thread-safe.
class Activity final : public Executor {
  struct End {
    void operator()(Activity* activity) const { activity->Finish(); }
  };

 public:
  // One piece of work, unfinished while this exists. Its holder keeps the Activity alive.
  using Work = std::unique_ptr<Activity, End>;

  explicit Activity(Ref<Executor> executor) : executor_(std::move(executor)) {}

  Work Begin() {
    state_.fetch_add(kOneBegun + 1);
    return Work(this);
  }
  // Ready at the next moment when nothing is unfinished, with how much work had begun by then.
  Future<Value> WhenIdle();

  void Post(Task task) override;
  bool Await(FutureCore& future, Duration timeout) override {
    return executor_->Await(future, timeout);
  }
  // For a task that is counted already.
  Executor& uncounted() const { return *executor_; }

 private:
  static constexpr uint64_t kOneBegun = uint64_t{1} << 32;

  void Finish();
  void ReportIfIdle();

  const Ref<Executor> executor_;
  // Work begun in the high half, which may wrap, and work unfinished in the low half.
  std::atomic<uint64_t> state_{0};
  std::atomic<bool> watched_{false};
  std::mutex mutex_;
  std::vector<Promise<Value>> watchers_;
};

}  // namespace weft::rpc
