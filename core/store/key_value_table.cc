#include "core/store/key_value_table.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "core/base/status_macros.h"
#include "core/store/protocol.h"

namespace weft::store {

void KeyValueTable::Set(const std::string& key, absl::Cord value) {
  Put(key, std::move(value));
  Release(key);
}

absl::Cord KeyValueTable::Get(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? absl::Cord() : found->second;
}

absl::Status KeyValueTable::Append(const std::string& key, absl::Cord value) {
  absl::Cord whole = Get(key);
  whole.Append(std::move(value));
  if (whole.size() > kMaxValueBytes) {
    return Failure(Code::kFailedPrecondition, "the value of \"%s\" would grow beyond %d bytes", key,
                   kMaxValueBytes);
  }
  Set(key, std::move(whole));
  return absl::OkStatus();
}

absl::Cord KeyValueTable::CompareSet(const std::string& key, const absl::Cord& expected,
                                     absl::Cord desired) {
  if (Get(key) == expected) Set(key, std::move(desired));
  return values_.contains(key) ? Get(key) : expected;
}

absl::StatusOr<int64_t> KeyValueTable::Add(const std::string& key, int64_t amount) {
  WEFT_ASSIGN_OR_RETURN(const int64_t sum, AddWithoutRelease(key, amount));
  Release(key);
  return sum;
}

bool KeyValueTable::Delete(const std::string& key) {
  const auto entry = values_.extract(key);
  if (!entry.empty()) bytes_ -= key.size() + entry.mapped().size();
  return !entry.empty();
}

std::vector<std::string> KeyValueTable::Keys() const {
  std::vector<std::string> keys;
  keys.reserve(values_.size());
  for (const auto& [key, value] : values_) keys.push_back(key);
  return keys;
}

void KeyValueTable::Push(const std::string& key, absl::Cord value) {
  queues_[key].push_back(std::move(value));
  Release(key, 1);
}

std::optional<absl::Cord> KeyValueTable::Pop(const std::string& key) {
  const auto queue = queues_.find(key);
  if (queue == queues_.end()) return std::nullopt;
  absl::Cord oldest = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty()) queues_.erase(queue);
  return oldest;
}

size_t KeyValueTable::QueueLength(const std::string& key) const {
  const auto queue = queues_.find(key);
  return queue == queues_.end() ? 0 : queue->second.size();
}

bool KeyValueTable::Exists(const std::string& key) const {
  return values_.contains(key) || queues_.contains(key);
}

bool KeyValueTable::AllExist(const std::vector<std::string>& keys) const {
  return std::ranges::all_of(keys, [this](const std::string& key) { return Exists(key); });
}

std::vector<std::string> KeyValueTable::Missing(const std::vector<std::string>& keys) const {
  std::vector<std::string> missing;
  for (const std::string& key : keys) {
    if (!Exists(key)) missing.push_back(key);
  }
  return missing;
}

void KeyValueTable::Wait(Waiter& waiter, const std::vector<std::string>& keys) {
  CancelWait(waiter);
  for (const std::string& key : keys) {
    if (!Exists(key)) Enlist(waiter, key);
  }
  if (!awaited_keys_.contains(&waiter)) waiter.OnWaitOver();
}

absl::Status KeyValueTable::Barrier(Waiter& waiter, const std::string& key, int64_t count) {
  CancelWait(waiter);
  WEFT_ASSIGN_OR_RETURN(const int64_t arrived, AddWithoutRelease(key, 1));
  Enlist(waiter, key);
  if (arrived >= count) Release(key);
  return absl::OkStatus();
}

void KeyValueTable::CancelWait(Waiter& waiter) {
  const auto wait = awaited_keys_.extract(&waiter);
  if (wait.empty()) return;
  for (const std::string& key : wait.mapped()) {
    std::vector<Waiter*>& waiters = waiters_[key];
    std::erase(waiters, &waiter);
    if (waiters.empty()) waiters_.erase(key);
  }
}

void KeyValueTable::Put(const std::string& key, absl::Cord value) {
  const auto [entry, is_new] = values_.try_emplace(key);
  bytes_ += (is_new ? key.size() : 0) + value.size() - entry->second.size();
  entry->second = std::move(value);
}

absl::StatusOr<int64_t> KeyValueTable::AddWithoutRelease(const std::string& key, int64_t amount) {
  int64_t sum = 0;
  if (values_.contains(key) && !absl::SimpleAtoi(std::string(Get(key)), &sum)) {
    return Failure(Code::kFailedPrecondition, "the value of \"%s\" is not a number", key);
  }
  if (__builtin_add_overflow(sum, amount, &sum)) {
    return Failure(Code::kFailedPrecondition, "adding %d to \"%s\" overflows", amount, key);
  }
  Put(key, absl::Cord(std::to_string(sum)));
  return sum;
}

void KeyValueTable::Enlist(Waiter& waiter, const std::string& key) {
  if (awaited_keys_[&waiter].insert(key).second) waiters_[key].push_back(&waiter);
}

void KeyValueTable::Release(const std::string& key, size_t at_most) {
  const auto found = waiters_.find(key);
  if (found == waiters_.end()) return;
  std::vector<Waiter*>& waiters = found->second;
  const auto end = waiters.begin() + static_cast<ptrdiff_t>(std::min(at_most, waiters.size()));
  std::for_each(waiters.begin(), end, [&](Waiter* waiter) {
    auto& keys = awaited_keys_[waiter];
    keys.erase(key);
    if (!keys.empty()) return;
    awaited_keys_.erase(waiter);
    waiter->OnWaitOver();
  });
  waiters.erase(waiters.begin(), end);
  if (waiters.empty()) waiters_.erase(found);
}

std::string NameKeys(const std::vector<std::string>& keys) {
  if (keys.empty()) return "no keys";
  std::string names = absl::StrFormat("\"%s\"", keys.front());
  if (keys.size() > 1) absl::StrAppendFormat(&names, " and %d more", keys.size() - 1);
  return names;
}

}  // namespace weft::store
