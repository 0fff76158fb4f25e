#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/store/store.h"

namespace weft::store {

// Passes every call on to another store, and first tells `observer` the method's name.
class ObservedStore : public Store {
 public:
  using Strings = std::vector<std::string>;
  using Observer = std::function<void(const std::string& method)>;

  ObservedStore(std::shared_ptr<Store> store, Observer observer)
      : store_(std::move(store)), observer_(std::move(observer)) {}

  absl::Status MultiSet(const Strings& keys, const Strings& values) override {
    return For("MultiSet").MultiSet(keys, values);
  }
  absl::Status Append(const std::string& key, const std::string& value) override {
    return For("Append").Append(key, value);
  }
  absl::StatusOr<Strings> MultiGet(const Strings& keys, const WaitLimit& limit) override {
    return For("MultiGet").MultiGet(keys, limit);
  }
  absl::Status Wait(const Strings& keys, const WaitLimit& limit) override {
    return For("Wait").Wait(keys, limit);
  }
  absl::StatusOr<bool> Check(const Strings& keys) override { return For("Check").Check(keys); }
  absl::StatusOr<Strings> Keys() override { return For("Keys").Keys(); }
  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) override {
    return For("Add").Add(key, amount);
  }
  absl::StatusOr<std::string> CompareSet(const std::string& key, const std::string& expected,
                                         const std::string& desired) override {
    return For("CompareSet").CompareSet(key, expected, desired);
  }
  absl::StatusOr<bool> Delete(const std::string& key) override { return For("Delete").Delete(key); }

  int requests() const { return requests_; }

 private:
  Store& For(const char* method) {
    ++requests_;
    if (observer_) observer_(method);
    return *store_;
  }

  const std::shared_ptr<Store> store_;
  const Observer observer_;
  std::atomic<int> requests_{0};
};

}  // namespace weft::store
