#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/store/key_value_table.h"
#include "core/store/store.h"

namespace weft::store {

// One write to a table. The numbers are part of the file store's format.
struct Change {
  enum class Kind : uint8_t { kSet = 0, kAppend = 1, kDelete = 2 };
  Kind kind;
  std::string_view key;
  std::string_view value;
};

// A store whose table is in this process. It has the limits of the TCP store, so that a program
// which works with one store works with all.
class LocalStore : public Store {
 public:
  using Strings = std::vector<std::string>;

  absl::Status MultiSet(const Strings& keys, const Strings& values) final;
  absl::Status Append(const std::string& key, const std::string& value) final;
  absl::StatusOr<Strings> MultiGet(const Strings& keys, const WaitLimit& limit) final;
  absl::Status Wait(const Strings& keys, const WaitLimit& limit) final;
  absl::StatusOr<bool> Check(const Strings& keys) final;
  absl::StatusOr<Strings> Keys() final;
  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) final;
  absl::StatusOr<std::string> CompareSet(const std::string& key, const std::string& expected,
                                         const std::string& desired) final;
  absl::StatusOr<bool> Delete(const std::string& key) final;

 protected:
  // Works on the table and lists what it has changed. If it fails it has changed nothing.
  using Step = absl::FunctionRef<absl::Status(KeyValueTable&, std::vector<Change>&)>;
  using Read = absl::FunctionRef<void(const KeyValueTable&)>;

  // Runs `step` on the latest table, alone.
  virtual absl::Status Transact(Step step) = 0;
  // Runs `read` at a moment when all of `keys` exist.
  virtual absl::Status WhenAllExist(const Strings& keys, const WaitLimit& limit, Read read) = 0;
};

}  // namespace weft::store
