#include "core/rpc/activity.h"

namespace weft::rpc {

Future<Value> Activity::WhenIdle() {
  Future<Value> idle;
  {
    const std::lock_guard lock(mutex_);
    idle = watchers_.emplace_back().future();
    watched_ = true;
  }
  ReportIfIdle();
  return idle;
}

void Activity::Post(Task task) {
  // In this order, so that what the task holds is let go of before the work counts as finished.
  struct Counted {
    void operator()() { task(); }
    Ref<Activity> activity;
    Work work;
    Task task;
  };
  executor_->Post(Counted{Ref<Activity>(this), Begin(), std::move(task)});
}

void Activity::Finish() {
  if (state_.fetch_sub(1) % kOneBegun == 1 && watched_) ReportIfIdle();
}

void Activity::ReportIfIdle() {
  std::unique_lock lock(mutex_);
  const uint64_t state = state_;
  if (state % kOneBegun != 0) return;
  watched_ = false;
  const auto watchers = std::exchange(watchers_, {});
  lock.unlock();
  for (const Promise<Value>& watcher : watchers) {
    watcher.Set(static_cast<int64_t>(state / kOneBegun));
  }
}

}  // namespace weft::rpc
