#include "core/store/local_store.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "core/store/protocol.h"

namespace weft::store {

using Changes = std::vector<Change>;
using Strings = LocalStore::Strings;

absl::Status LocalStore::MultiSet(const Strings& keys, const Strings& values) {
  if (keys.size() != values.size()) {
    return InvalidArgument("cannot set %d keys to %d values", keys.size(), values.size());
  }
  WEFT_RETURN_IF_ERROR(CheckSizes(keys, values));
  return Transact([&](KeyValueTable& table, Changes& changes) {
    for (size_t i = 0; i < keys.size(); ++i) {
      table.Set(keys[i], absl::Cord(values[i]));
      changes.push_back({Change::Kind::kSet, keys[i], values[i]});
    }
    return absl::OkStatus();
  });
}

absl::Status LocalStore::Append(const std::string& key, const std::string& value) {
  WEFT_RETURN_IF_ERROR(CheckSizes({&key, 1}, {&value, 1}));
  return Transact([&](KeyValueTable& table, Changes& changes) {
    WEFT_RETURN_IF_ERROR(table.Append(key, absl::Cord(value)));
    changes.push_back({Change::Kind::kAppend, key, value});
    return absl::OkStatus();
  });
}

absl::StatusOr<Strings> LocalStore::MultiGet(const Strings& keys, const WaitLimit& limit) {
  WEFT_RETURN_IF_ERROR(CheckSizes(keys));
  Strings values;
  values.reserve(keys.size());
  WEFT_RETURN_IF_ERROR(WhenAllExist(keys, limit, [&](const KeyValueTable& table) {
    for (const std::string& key : keys) values.emplace_back(table.Get(key));
  }));
  return values;
}

absl::Status LocalStore::Wait(const Strings& keys, const WaitLimit& limit) {
  WEFT_RETURN_IF_ERROR(CheckSizes(keys));
  return WhenAllExist(keys, limit, [](const KeyValueTable&) {});
}

absl::StatusOr<bool> LocalStore::Check(const Strings& keys) {
  WEFT_RETURN_IF_ERROR(CheckSizes(keys));
  bool all_exist = false;
  WEFT_RETURN_IF_ERROR(Transact([&](KeyValueTable& table, Changes&) {
    all_exist = table.AllExist(keys);
    return absl::OkStatus();
  }));
  return all_exist;
}

absl::StatusOr<Strings> LocalStore::Keys() {
  Strings keys;
  WEFT_RETURN_IF_ERROR(Transact([&](KeyValueTable& table, Changes&) {
    keys = table.Keys();
    return absl::OkStatus();
  }));
  std::ranges::sort(keys);
  return keys;
}

absl::StatusOr<int64_t> LocalStore::Add(const std::string& key, int64_t amount) {
  WEFT_RETURN_IF_ERROR(CheckSizes({&key, 1}));
  int64_t sum = 0;
  std::string text;
  WEFT_RETURN_IF_ERROR(Transact([&](KeyValueTable& table, Changes& changes) {
    WEFT_ASSIGN_OR_RETURN(sum, table.Add(key, amount));
    text = std::to_string(sum);
    changes.push_back({Change::Kind::kSet, key, text});
    return absl::OkStatus();
  }));
  return sum;
}

absl::StatusOr<std::string> LocalStore::CompareSet(const std::string& key,
                                                   const std::string& expected,
                                                   const std::string& desired) {
  WEFT_RETURN_IF_ERROR(CheckSizes({&key, 1}, {&expected, 1}));
  WEFT_RETURN_IF_ERROR(CheckSizes({}, {&desired, 1}));
  std::string afterwards;
  WEFT_RETURN_IF_ERROR(Transact([&](KeyValueTable& table, Changes& changes) {
    if (table.Get(key) == expected) changes.push_back({Change::Kind::kSet, key, desired});
    afterwards = std::string(table.CompareSet(key, absl::Cord(expected), absl::Cord(desired)));
    return absl::OkStatus();
  }));
  return afterwards;
}

absl::StatusOr<bool> LocalStore::Delete(const std::string& key) {
  WEFT_RETURN_IF_ERROR(CheckSizes({&key, 1}));
  bool existed = false;
  WEFT_RETURN_IF_ERROR(Transact([&](KeyValueTable& table, Changes& changes) {
    existed = table.Delete(key);
    if (existed) changes.push_back({Change::Kind::kDelete, key});
    return absl::OkStatus();
  }));
  return existed;
}

}  // namespace weft::store
