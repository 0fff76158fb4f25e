#include "core/store/memory_store.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "core/base/clock.h"
#include "core/base/status_macros.h"
#include "core/store/key_value_table.h"

namespace weft {
namespace {

using Strings = std::vector<std::string>;

class MemoryStore final : public Store {
 public:
  absl::Status MultiSet(const Strings& keys, const Strings& values) override {
    if (keys.size() != values.size()) {
      return InvalidArgument("got %d keys but %d values", keys.size(), values.size());
    }
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < keys.size(); ++i) table_.Set(keys[i], absl::Cord(values[i]));
    written_.notify_all();
    return absl::OkStatus();
  }
  absl::StatusOr<Strings> MultiGet(const Strings& keys, Duration timeout) override {
    std::unique_lock lock(mutex_);
    WEFT_RETURN_IF_ERROR(Await(lock, keys, timeout));
    Strings values;
    for (const std::string& key : keys) values.emplace_back(table_.Get(key));
    return values;
  }
  absl::Status Wait(const Strings& keys, Duration timeout) override {
    std::unique_lock lock(mutex_);
    return Await(lock, keys, timeout);
  }
  absl::StatusOr<bool> Check(const Strings& keys) override {
    const std::lock_guard lock(mutex_);
    return AllExist(keys);
  }
  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) override {
    const std::lock_guard lock(mutex_);
    written_.notify_all();
    return table_.Add(key, amount);
  }
  absl::StatusOr<std::string> CompareSet(const std::string& key, const std::string& expected,
                                         const std::string& desired) override {
    const std::lock_guard lock(mutex_);
    written_.notify_all();
    return std::string(table_.CompareSet(key, absl::Cord(expected), absl::Cord(desired)));
  }
  absl::StatusOr<bool> Delete(const std::string& key) override {
    const std::lock_guard lock(mutex_);
    return table_.Delete(key);
  }

 private:
  bool AllExist(const Strings& keys) const {
    return std::ranges::all_of(keys, [this](const std::string& key) { return table_.Exists(key); });
  }
  absl::Status Await(std::unique_lock<std::mutex>& lock, const Strings& keys, Duration timeout) {
    const TimePoint deadline = DeadlineAfter(std::chrono::steady_clock::now(), timeout);
    if (written_.wait_until(lock, deadline, [&] { return AllExist(keys); })) return {};
    return Failure(Code::kDeadlineExceeded, "a key was not set within %s", FormatDuration(timeout));
  }

  std::mutex mutex_;
  std::condition_variable written_;
  store::KeyValueTable table_;
};

}  // namespace

std::shared_ptr<Store> NewMemoryStore() { return std::make_shared<MemoryStore>(); }

}  // namespace weft
