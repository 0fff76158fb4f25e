#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "capi/context.h"

namespace weft::capi {

struct Event {
  weft_event kind = WEFT_EVENT_CLOSED;
  uint64_t tag = 0;
  Ref<RequestResource> request;
  Value payload;
  // Stands for the payload if it is not OK.
  absl::Status failure;
};

// Events for the host's threads. Thread-safe.
//
// Of the threads that wait, one is lent to the worker and the rest sleep. The lent one reads a
// request, runs the task that pushes it here, and returns with it, so nobody is woken.
class Queue final : public Resource {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_QUEUE;
  std::string_view class_name() const override { return "a queue"; }

  // `worker` may be null.
  explicit Queue(Ref<WorkerResource> worker) : worker_(std::move(worker)) {}

  void OnFreed() override;

  // Never blocks. `awaited_here` says that this thread will go on to wait for the request's answer.
  void Push(Event event, bool awaited_here = false);
  Event Next();
  void Close();

 private:
  void AwaitEvent(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  // Dropped on closing, since the worker's functions hold this queue.
  Ref<WorkerResource> worker_;
  std::deque<Event> events_;
  bool closed_ = false;
  std::thread::id lent_;
  std::condition_variable changed_;
  // Whether a wait would end now. The lent thread reads it without the lock.
  std::atomic<bool> has_news_{false};
};

// Once armed, pushes WEFT_EVENT_RELEASED as it is destroyed.
class ReleaseNotice {
 public:
  ReleaseNotice() = default;
  ReleaseNotice(const ReleaseNotice&) = delete;
  ReleaseNotice& operator=(const ReleaseNotice&) = delete;
  ~ReleaseNotice() {
    if (queue_) queue_->Push({.kind = WEFT_EVENT_RELEASED, .tag = tag_});
  }

  void Arm(Ref<Queue> queue, uint64_t tag) {
    queue_ = std::move(queue);
    tag_ = tag;
  }
  const Ref<Queue>& queue() const { return queue_; }
  uint64_t tag() const { return tag_; }

 private:
  Ref<Queue> queue_;
  uint64_t tag_ = 0;
};

}  // namespace weft::capi
