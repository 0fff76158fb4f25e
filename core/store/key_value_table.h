#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"

namespace weft::store {

// What a store holds, and who waits for it. It knows no sockets, threads or clocks, and its owner
// serialises the calls. Values are cords so that any number of replies share one copy.
class KeyValueTable {
 public:
  // Has one wait at most: a new one replaces the last. Cancel it before it is destroyed.
  class Waiter {
   public:
    // Called inside the operation that ends the wait, so it must not use the table.
    virtual void OnWaitOver() = 0;

   protected:
    ~Waiter() = default;
  };

  void Set(const std::string& key, absl::Cord value);
  // Empty if the key is missing.
  absl::Cord Get(const std::string& key) const;
  // These four are described in store.h.
  absl::Status Append(const std::string& key, absl::Cord value);
  absl::Cord CompareSet(const std::string& key, const absl::Cord& expected, absl::Cord desired);
  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount);
  bool Delete(const std::string& key);

  size_t key_count() const { return values_.size(); }
  // Of those keys and their values.
  size_t bytes() const { return bytes_; }
  std::vector<std::string> Keys() const;

  // Queues are apart from keys, but one that is not empty exists for Exists() and Wait(). A push
  // releases only the longest waiter.
  void Push(const std::string& key, absl::Cord value);
  std::optional<absl::Cord> Pop(const std::string& key);
  size_t QueueLength(const std::string& key) const;

  bool Exists(const std::string& key) const;
  bool AllExist(const std::vector<std::string>& keys) const;
  std::vector<std::string> Missing(const std::vector<std::string>& keys) const;
  // The wait ends, perhaps at once, when each key that is missing now has been written.
  void Wait(Waiter& waiter, const std::vector<std::string>& keys);
  // Adds 1 to the key, and waits until that has brought it to `count`.
  absl::Status Barrier(Waiter& waiter, const std::string& key, int64_t count);
  void CancelWait(Waiter& waiter);

 private:
  void Put(const std::string& key, absl::Cord value);
  absl::StatusOr<int64_t> AddWithoutRelease(const std::string& key, int64_t amount);
  void Enlist(Waiter& waiter, const std::string& key);
  void Release(const std::string& key, size_t at_most = SIZE_MAX);

  absl::flat_hash_map<std::string, absl::Cord> values_;
  size_t bytes_ = 0;
  // No container in these three is ever left empty.
  absl::flat_hash_map<std::string, std::deque<absl::Cord>> queues_;
  absl::flat_hash_map<std::string, std::vector<Waiter*>> waiters_;  // Oldest first.
  absl::flat_hash_map<Waiter*, absl::flat_hash_set<std::string>> awaited_keys_;
};

// For a message: the first key, and how many more there are.
std::string NameKeys(const std::vector<std::string>& keys);

}  // namespace weft::store
