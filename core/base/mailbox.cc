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
  const std::optional<Promise<Done>> doorbell = std::exchange(doorbell_, std::nullopt);
  lock.unlock();
  if (doorbell) doorbell->Set({});
}

absl::Status Mailbox::RunUntil(FutureCore& done) {
  done.OnReady([self = Ref<Mailbox>(this)](FutureCore&) {
    self->Post([self] {
      const std::lock_guard lock(self->mutex_);
      self->closed_ = true;
    });
  });
  for (;;) {
    std::vector<Task> tasks;
    Future<Done> rung;
    {
      const std::lock_guard lock(mutex_);
      tasks.swap(tasks_);
      if (tasks.empty()) {
        if (closed_) return done.status();
        rung = doorbell_.emplace(parent_).future();
      }
    }
    if (rung.valid()) rung.Wait().IgnoreError();
    for (Task& task : tasks) task();
  }
}

}  // namespace weft
