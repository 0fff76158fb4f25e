#pragma once

#include <atomic>
#include <mutex>
#include <typeinfo>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/rpc/codec.h"
#include "core/script/limits.h"
#include "core/script/runtime/turns.h"
#include "core/script/runtime/type.h"

// A script's values are Values, but for those that it can change, which are the objects below.
// Tasks may share them, so each has a lock, which is never held while another is taken.
namespace weft::script {

// Frees values without recursion, however deep they nest.
void Dispose(Value::Items values);

// Both throw RESOURCE_EXHAUSTED above the limit.
void CheckItemCount(size_t count);
void CheckStringSize(size_t bytes);
// Checks the size that this gives first.
void AppendText(std::string& result, std::string_view piece);

// Null unless `value` holds a T.
template <class T>
T* Cast(const Value& value) {
  if (value.kind() != Value::Kind::kObject) return nullptr;
  Object& object = value.ToObject();
  return typeid(object) == typeid(T) ? static_cast<T*>(&object) : nullptr;
}

template <class T>
T& As(const Value& value) {
  T* object = Cast<T>(value);
  if (object == nullptr) ThrowWrongType(T::kClassName, value);
  return *object;
}

// Whoever long work is done for.
class Watchdog {
 public:
  // Throws if the result is no longer wanted.
  virtual void CheckWanted() const = 0;

 protected:
  ~Watchdog() = default;
};

// Bounds the depth and the work of going through a value, whose parts may be shared or cyclic.
class Walk {
 public:
  // While one exists, the walk is one level further in.
  class Step {
   public:
    Step(Walk& walk, size_t parts);
    ~Step() { --walk_.depth_; }

   private:
    Walk& walk_;
  };

  Walk() = default;
  explicit Walk(const Watchdog& watchdog) : watchdog_(&watchdog) {}

  // Counts work, in about what one part takes, and asks the watchdog now and then.
  void Spend(size_t effort);
  // For another value, whose parts are counted afresh.
  void Restart() { parts_ = 0; }

 private:
  const Watchdog* watchdog_ = nullptr;
  int depth_ = 0;
  int64_t parts_ = 0;
  size_t unchecked_effort_ = 0;
};

class List final : public Object {
 public:
  static constexpr std::string_view kClassName = "List";
  std::string_view class_name() const override { return kClassName; }

  static Value Of(Value::Items items);
  explicit List(Value::Items items) : items_(std::move(items)) {}
  ~List() override { Dispose(std::move(items_)); }

  // Each returns `use(items)`, under the lock.
  template <class F>
  auto Read(F use) {
    const std::lock_guard lock(mutex_);
    return use(std::as_const(items_));
  }
  template <class F>
  auto Change(F use) {
    const std::unique_lock lock = LockToChange();
    return use(items_);
  }
  // For a change that has to look inside the items, which takes their locks. `edit` gets a copy,
  // which then replaces them. Other changes wait meanwhile, and reads do not.
  void Rewrite(absl::FunctionRef<void(Value::Items&)> edit);
  // A negative index counts from the end.
  Value At(int64_t index);
  Value::Items Copy() {
    return Read([](const Value::Items& items) { return items; });
  }

 private:
  std::unique_lock<std::mutex> LockToChange();

  std::mutex mutex_;
  std::atomic<bool> rewriting_{false};
  Value::Items items_;
};

// Keeps the order of insertion. A key is a number, a string, a tensor, which stands for itself and
// not for its elements, or a tuple of those with at most kMaxKeyParts parts.
class Dict final : public Object {
 public:
  static constexpr std::string_view kClassName = "Dict";
  std::string_view class_name() const override { return kClassName; }

  static Value Of(Value::Entries entries);
  ~Dict() override;

  size_t size();
  std::optional<Value> Find(const Value& key);
  // Returns what the key has afterwards.
  Value Set(const Value& key, Value value, bool replace = true);
  // Sets them all at once.
  void Update(Value::Entries entries, Walk& walk);
  std::optional<Value> Remove(const Value& key);
  std::optional<std::pair<Value, Value>> RemoveFirst();
  void Clear();
  Value::Entries Copy();

 private:
  struct KeyHash {
    size_t operator()(const Value& key) const;
  };
  struct KeyEqual {
    bool operator()(const Value& a, const Value& b) const;
  };
  using Entry = std::optional<std::pair<Value, Value>>;

  // These two need the lock. A value that is replaced is left in `value`.
  const Value& Put(const Value& key, Value& value, bool replace);
  Entry TakeEntry(size_t position);

  std::mutex mutex_;
  // With gaps where keys were removed.
  std::vector<Entry> entries_;
  // Those before it are all gaps.
  size_t first_ = 0;
  absl::flat_hash_map<Value, size_t, KeyHash, KeyEqual> positions_;
};

// An object of a script's class. It travels as a dict of its fields.
class Instance final : public rpc::LiveValue {
 public:
  static constexpr std::string_view kClassName = "an object of a script's class";
  std::string_view class_name() const override { return type->name; }

  // `types` holds `type`.
  Instance(std::shared_ptr<const TypeTable> types, TypeRef type)
      : type(type), types_(std::move(types)), fields_(type->parts.size()) {}
  ~Instance() override { Dispose(std::move(fields_)); }

  Value Current() const override;
  Value Get(size_t field) const;
  void Set(size_t field, Value value);

  // Throws UNIMPLEMENTED if its class decides that, for a caller that cannot run its methods.
  void ExpectDefault(Special what) const;

  const TypeRef type;
  TurnLock turn;

 private:
  const std::shared_ptr<const TypeTable> types_;
  mutable std::mutex mutex_;
  Value::Items fields_;
};

// A script's value where a host's is expected: in the future of a fork, or behind an RRef.
class Kept final : public rpc::LiveValue {
 public:
  static constexpr std::string_view kClassName = "Kept";
  std::string_view class_name() const override { return kClassName; }

  explicit Kept(Value value) { value_.push_back(std::move(value)); }
  ~Kept() override {
    Dispose(std::move(value_));
    Dispose(std::move(imports_));
  }

  const Value& value() const { return value_[0]; }
  Value Current() const override;
  // Import() of the value. That goes through a list or a dict only the first time for each type.
  Value Imported(TypeRef type, const std::shared_ptr<const TypeTable>& types);

 private:
  Value::Items value_;
  std::mutex mutex_;
  // What it has been imported as, with the table that keeps each type alive, and the results.
  std::vector<std::pair<TypeRef, std::shared_ptr<const TypeTable>>> imported_as_;
  Value::Items imports_;
};

// Throws RESOURCE_EXHAUSTED for one that nests too deeply.
Value MakeTuple(Value::Items items);
// Of a list or a tuple.
Value::Items ItemsOf(const Value& sequence);

// Python's `==`. Tensors are equal if they have one element each, and those are.
bool Equal(const Value& a, const Value& b, Walk& walk);
// Negative, zero or positive, for numbers, strings, and lists and tuples of them. NaN comes last.
int Compare(const Value& a, const Value& b, Walk& walk);
// Python's `bool()`.
bool Truth(const Value& value);
// Also takes a bool.
double FloatOf(const Value& number);
// The one element of a tensor, as a bool, an int or a float.
Value ItemOf(const Tensor& tensor);

}  // namespace weft::script
