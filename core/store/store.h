#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/store/wait_limit.h"

namespace weft {

// A key-value map that the workers of a group share. Keys and values are any bytes. A write is
// visible to everyone once it returns. Thread-safe, and a thread that waits holds up no other.
// A wait that reaches its limit leaves the store usable.
class Store {
 public:
  // A key's prefixes count. More is INVALID_ARGUMENT, as is a call with over 64 MiB in all.
  static constexpr size_t kMaxKeyBytes = (8 << 10) - 1;
  static constexpr size_t kMaxValueBytes = 8 << 20;

  virtual ~Store() = default;

  absl::Status Set(const std::string& key, const std::string& value);
  virtual absl::Status MultiSet(const std::vector<std::string>& keys,
                                const std::vector<std::string>& values) = 0;
  // Adds to the end of the value, atomically. A missing key counts as empty.
  virtual absl::Status Append(const std::string& key, const std::string& value) = 0;

  // These wait until every key has been set.
  absl::StatusOr<std::string> Get(const std::string& key, const WaitLimit& limit = {});
  virtual absl::StatusOr<std::vector<std::string>> MultiGet(const std::vector<std::string>& keys,
                                                            const WaitLimit& limit) = 0;
  virtual absl::Status Wait(const std::vector<std::string>& keys, const WaitLimit& limit) = 0;

  // Whether every key exists now.
  virtual absl::StatusOr<bool> Check(const std::vector<std::string>& keys) = 0;
  // In ascending order.
  virtual absl::StatusOr<std::vector<std::string>> Keys() = 0;

  // Adds atomically and returns the sum, which is kept as decimal text. A missing key counts as 0.
  // A value that is not a number, or a sum that does not fit, is FAILED_PRECONDITION.
  virtual absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) = 0;

  // Stores `desired` if the value is `expected`, and returns the value afterwards. A missing key
  // matches an empty `expected`; with any other it stays missing and `expected` comes back.
  virtual absl::StatusOr<std::string> CompareSet(const std::string& key,
                                                 const std::string& expected,
                                                 const std::string& desired) = 0;

  // Whether the key existed.
  virtual absl::StatusOr<bool> Delete(const std::string& key) = 0;
};

// A view of `store` in which the key "k" stands for "`prefix`/k".
std::unique_ptr<Store> WithPrefix(std::string prefix, std::shared_ptr<Store> store);

}  // namespace weft
