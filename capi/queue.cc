#include "capi/queue.h"

#include "core/worker/plumbing.h"

namespace weft::capi {
namespace {

void Refuse(const Event& event) {
  if (!event.request) return;
  event.request->Fail(absl::FailedPreconditionError("the handler's queue has been closed"));
}

}  // namespace

void Queue::Push(Event event, bool awaited_here) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return Refuse(event);
  }
  events_.push_back(std::move(event));
  has_news_ = true;
  if (lent_ == std::this_thread::get_id() && !awaited_here && !Plumbing::ThisThreadWaits()) return;
  // The lent thread may be in a long task, so a sleeper is woken too.
  if (lent_ != std::thread::id()) Plumbing::RecallThreads(worker_->worker);
  changed_.notify_one();
}

Event Queue::Next() {
  for (;;) {
    std::unique_lock lock(mutex_);
    AwaitEvent(lock);
    if (events_.empty()) return {};
    Event event = std::move(events_.front());
    events_.pop_front();
    has_news_ = closed_ || !events_.empty();
    // The lent thread pushes without waking anybody, and may never come back for the rest.
    if (!events_.empty()) changed_.notify_one();
    lock.unlock();
    if (!event.request || !event.request->setting.request->cancelled()) return event;
    const bool expired = event.request->setting.request->time_left() == Duration::zero();
    event.request->Fail(absl::Status(expired ? Code::kDeadlineExceeded : Code::kCancelled,
                                     "the handler was not started: its caller had given up"));
  }
}

void Queue::AwaitEvent(std::unique_lock<std::mutex>& lock) {
  while (!has_news_) {
    if (lent_ == std::thread::id() && worker_ && worker_->started()) {
      lent_ = std::this_thread::get_id();
      {
        const Ref<WorkerResource> worker = worker_;
        lock.unlock();
        Plumbing::LendThread(worker->worker, has_news_);
      }
      lock.lock();
      lent_ = {};
      if (has_news_) return;
    }
    changed_.wait(lock);
  }
}

void Queue::Close() {
  std::deque<Event> requests;
  std::unique_lock lock(mutex_);
  closed_ = true;
  has_news_ = true;
  for (Event& event : std::exchange(events_, {})) {
    (event.request ? requests : events_).push_back(std::move(event));
  }
  if (lent_ != std::thread::id() && worker_) Plumbing::RecallThreads(worker_->worker);
  const Ref<WorkerResource> worker = std::move(worker_);
  changed_.notify_all();
  lock.unlock();
  for (const Event& request : requests) Refuse(request);
}

void Queue::OnFreed() {
  Close();
  // Nobody can take these now, and their values may hold this queue.
  std::unique_lock lock(mutex_);
  const std::deque<Event> dropped = std::exchange(events_, {});
  lock.unlock();
}

}  // namespace weft::capi
