#include "core/base/mailbox.h"

namespace weft {

void Mailbox::Post(Task task) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    parent_->Post(std::move(task));
    return;
  }
  tasks_.push_back(std::move(task));
  Ring(lock);
}

void Mailbox::RunUntil(FutureCore& done, Duration patience) {
  done.OnReady([self = Ref<Mailbox>(this)](FutureCore&) {
    std::unique_lock lock(self->mutex_);
    self->Ring(lock);
  });
  for (bool patient = true;;) {
    std::vector<Task> tasks;
    Future<Done> rung;
    {
      const std::lock_guard lock(mutex_);
      tasks.swap(tasks_);
      if (tasks.empty()) {
        closed_ = done.ready() || !patient;
        if (closed_) return;
        rung = doorbell_.emplace(parent_).future();
      }
    }
    if (rung.valid()) patient = rung.ReadyWithin(patience);
    for (Task& task : tasks) task();
  }
}

void Mailbox::Ring(std::unique_lock<std::mutex>& lock) {
  const std::optional<Promise<Done>> doorbell = std::exchange(doorbell_, std::nullopt);
  lock.unlock();
  if (doorbell) doorbell->Set({});
}

}  // namespace weft
