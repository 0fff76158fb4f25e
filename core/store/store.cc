#include "core/store/store.h"

#include "core/base/status_macros.h"

namespace weft {
namespace {

using Strings = std::vector<std::string>;

class PrefixStore final : public Store {
 public:
  PrefixStore(std::string prefix, std::shared_ptr<Store> store)
      : prefix_(std::move(prefix) + "/"), store_(std::move(store)) {}

  absl::Status MultiSet(const Strings& keys, const Strings& values) override {
    return store_->MultiSet(Prefixed(keys), values);
  }
  absl::Status Append(const std::string& key, const std::string& value) override {
    return store_->Append(prefix_ + key, value);
  }
  absl::StatusOr<Strings> MultiGet(const Strings& keys, const WaitLimit& limit) override {
    return store_->MultiGet(Prefixed(keys), limit);
  }
  absl::Status Wait(const Strings& keys, const WaitLimit& limit) override {
    return store_->Wait(Prefixed(keys), limit);
  }
  absl::StatusOr<bool> Check(const Strings& keys) override { return store_->Check(Prefixed(keys)); }
  absl::StatusOr<Strings> Keys() override {
    WEFT_ASSIGN_OR_RETURN(const Strings all, store_->Keys());
    Strings own;
    for (const std::string& key : all) {
      if (key.starts_with(prefix_)) own.push_back(key.substr(prefix_.size()));
    }
    return own;
  }
  absl::StatusOr<int64_t> Add(const std::string& key, int64_t amount) override {
    return store_->Add(prefix_ + key, amount);
  }
  absl::StatusOr<std::string> CompareSet(const std::string& key, const std::string& expected,
                                         const std::string& desired) override {
    return store_->CompareSet(prefix_ + key, expected, desired);
  }
  absl::StatusOr<bool> Delete(const std::string& key) override {
    return store_->Delete(prefix_ + key);
  }

 private:
  Strings Prefixed(Strings keys) const {
    for (std::string& key : keys) key.insert(0, prefix_);
    return keys;
  }

  const std::string prefix_;
  const std::shared_ptr<Store> store_;
};

}  // namespace

absl::Status Store::Set(const std::string& key, const std::string& value) {
  return MultiSet({key}, {value});
}

absl::StatusOr<std::string> Store::Get(const std::string& key, const WaitLimit& limit) {
  WEFT_ASSIGN_OR_RETURN(Strings values, MultiGet({key}, limit));
  return std::move(values.front());
}

std::unique_ptr<Store> WithPrefix(std::string prefix, std::shared_ptr<Store> store) {
  if (!store) Throw(InvalidArgument("a prefix needs a store"));
  return std::make_unique<PrefixStore>(std::move(prefix), std::move(store));
}

}  // namespace weft
