#include "core/store/memory_store.h"

#include <condition_variable>
#include <mutex>

#include "core/store/local_store.h"

namespace weft {
namespace {

// A thread that is woken only by its own keys, however many others wait.
struct Sleeper final : store::KeyValueTable::Waiter {
  void OnWaitOver() override {
    over = true;
    signal.notify_one();
  }

  bool over = false;
  std::condition_variable_any signal;
};

class MemoryStore final : public store::LocalStore {
  absl::Status Transact(Step step) override {
    std::vector<store::Change> changes;
    const std::lock_guard lock(mutex_);
    return step(table_, changes);
  }

  absl::Status WhenAllExist(const Strings& keys, const WaitLimit& limit, Read read) override {
    const store::Countdown countdown(limit);
    std::unique_lock lock(mutex_);
    while (!table_.AllExist(keys)) {
      Sleeper sleeper;
      table_.Wait(sleeper, keys);
      const bool over = sleeper.signal.wait_until(lock, limit.stop, countdown.deadline(),
                                                  [&] { return sleeper.over; });
      table_.CancelWait(sleeper);
      if (!over) return countdown.Expired(store::NameKeys(table_.Missing(keys)));
    }
    read(table_);
    return absl::OkStatus();
  }

  std::mutex mutex_;
  store::KeyValueTable table_;
};

}  // namespace

std::shared_ptr<Store> NewMemoryStore() { return std::make_shared<MemoryStore>(); }

}  // namespace weft
