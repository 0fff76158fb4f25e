#include "core/tensor/device/queue.h"

#include <algorithm>
#include <thread>

#include "core/base/error.h"

namespace weft::device {
namespace {

constexpr auto kWatchersPatience = std::chrono::seconds(1);

Driver& TheDriver() { return *Installed().driver; }

}  // namespace

Queue& Queue::Of(Device device, int number) {
  static constinit std::atomic<Queue*> queues[Device::kMaxCount][kOutboundStream + 1] = {};
  static constinit std::mutex opening;
  if (device.is_cpu() || number > kOutboundStream) {
    Throw(InvalidArgument("%s has no stream %d", device.name(), number));
  }
  std::atomic<Queue*>& queue = queues[device.index()][number];
  if (queue == nullptr) {
    ExpectDevice(device);
    const std::lock_guard lock(opening);
    if (queue == nullptr) queue = new Queue(TheDriver().OpenStream(device.index(), number == 0));
  }
  return *queue;
}

bool Queue::IsPast(const DeviceEvent& event) {
  return event.queue_ == nullptr || event.queue_->finished_ >= event.work_;
}

bool Queue::Merge(DeviceEvent& held, const DeviceEvent& next) {
  if (held.queue_ != next.queue_) return false;
  held.work_ = std::max(held.work_, next.work_);
  return true;
}

void Queue::Pin(const DeviceEvent& event) {
  if (event.queue_ != nullptr) event.queue_->MarkFor(event.work_);
}

bool Queue::Follows(const DeviceEvent& event) {
  if (event.queue_ == this || IsPast(event)) return true;
  const std::lock_guard lock(mutex_);
  const auto found = awaited_.find(event.queue_);
  return found != awaited_.end() && found->second >= event.work_;
}

void Queue::Await(const DeviceEvent& event) {
  if (Follows(event)) return;
  const std::shared_ptr<const Mark> mark = event.queue_->MarkFor(event.work_);
  if (!mark) return;
  TheDriver().Await(native, mark->event);
  // Only now, or another thread could queue its work ahead of the wait.
  const std::lock_guard lock(mutex_);
  uint64_t& awaited = awaited_[event.queue_];
  awaited = std::max(awaited, mark->work);
}

void Queue::DropFinishedMarks() {
  for (; !marks_.empty() && TheDriver().HasFinished(marks_.front()->event); marks_.pop_front()) {
    finished_ = marks_.front()->work;
  }
}

std::shared_ptr<const Queue::Mark> Queue::MarkFor(uint64_t work) {
  const std::lock_guard lock(mutex_);
  DropFinishedMarks();
  if (finished_ >= work) return nullptr;
  const auto found = std::ranges::lower_bound(marks_, work, {}, &Mark::work);
  if (found != marks_.end()) return *found;
  // Read first: whatever has been counted by then is ahead of the event.
  const uint64_t counted = counted_;
  return marks_.emplace_back(std::make_shared<Mark>(counted, TheDriver().Record(native)));
}

bool Queue::HasFinished(uint64_t work) { return finished_ >= work || !MarkFor(work); }

void Queue::Synchronize(uint64_t work) {
  if (finished_ >= work) return;
  const std::shared_ptr<const Mark> mark = MarkFor(work);
  if (!mark) return;
  TheDriver().Synchronize(mark->event);
  const std::lock_guard lock(mutex_);
  DropFinishedMarks();
}

// A thread rather than a callback of CUDA's, which is not called after a fault and may not use it.
void Queue::Watch(uint64_t work, Callback callback) {
  MarkFor(work);
  const std::lock_guard lock(mutex_);
  if (!has_watcher_) std::thread(&Queue::RunWatcher, this).detach();
  has_watcher_ = true;
  watches_.emplace(work, std::move(callback));
  watch_added_.notify_one();
}

void Queue::RunWatcher() {
  std::unique_lock lock(mutex_);
  while (watch_added_.wait_for(lock, kWatchersPatience, [this] { return !watches_.empty(); })) {
    auto watch = watches_.extract(watches_.begin());
    lock.unlock();
    watch.mapped()(Attempt([&] { Synchronize(watch.key()); }));
    watch = {};
    lock.lock();
  }
  has_watcher_ = false;
}

}  // namespace weft::device
