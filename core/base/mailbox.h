#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "core/base/executor.h"
#include "core/base/future.h"

namespace weft {

// An executor whose tasks run on one thread that would otherwise only wait. A blocking operation
// uses it to take the later steps of a protocol itself instead of waking another thread.
class Mailbox final : public Executor {
 public:
  // The thread waits through `parent` (not null), which also gets the tasks after RunUntil.
  explicit Mailbox(Ref<Executor> parent) : parent_(std::move(parent)) {}

  void Post(Task task) override;

  // Runs posted tasks until `done` is ready, or until one wait for them has outlasted `patience`.
  // Call it once.
  void RunUntil(FutureCore& done, Duration patience = kNoLimit);

 private:
  // Releases the lock.
  void Ring(std::unique_lock<std::mutex>& lock);

  const Ref<Executor> parent_;
  std::mutex mutex_;
  std::vector<Task> tasks_;
  std::optional<Promise<Done>> doorbell_;
  bool closed_ = false;
};

}  // namespace weft
