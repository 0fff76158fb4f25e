#pragma once

#include <deque>
#include <mutex>
#include <typeinfo>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/rpc/codec.h"
#include "core/script/limits.h"
#include "core/script/runtime/type.h"

// A script's values are Values, but for those that it can change, which are the objects below.
// Tasks may share them, so each has a lock, which is never held while another is taken.
namespace weft::script {

// Frees values without recursion, however deep they nest.
void Dispose(Value::Items values);

// Both throw RESOURCE_EXHAUSTED above the limit.
void CheckItemCount(size_t count);
void CheckStringSize(size_t bytes);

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

class List final : public Object {
 public:
  static constexpr std::string_view kClassName = "List";
  std::string_view class_name() const override { return kClassName; }

  static Value Of(Value::Items items);
  explicit List(Value::Items items) : items_(std::move(items)) {}
  ~List() override { Dispose(std::move(items_)); }

  // Returns `use(items)`, under the lock.
  template <class F>
  auto With(F use) {
    const std::lock_guard lock(mutex_);
    return use(items_);
  }
  // A negative index counts from the end.
  Value At(int64_t index);
  Value::Items Copy() {
    return With([](const Value::Items& items) { return items; });
  }

 private:
  std::mutex mutex_;
  Value::Items items_;
};

// Keeps the order of insertion. A key is a number, a string, a tensor, which stands for itself and
// not for its elements, or a tuple of those.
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

  // Its methods take turns. This takes the turn and returns an empty future, or else returns one
  // that is ready when the turn has been handed over. Cancelling that gives up the place.
  Future<Value> TakeTurn();
  void EndTurn();

  const TypeRef type;

 private:
  const std::shared_ptr<const TypeTable> types_;
  mutable std::mutex mutex_;
  Value::Items fields_;
  bool busy_ = false;
  std::unique_ptr<std::deque<Promise<Value>>> waiting_;
};

// A script's value where a host's is expected: in the future of a fork, or behind an RRef.
class Kept final : public rpc::LiveValue {
 public:
  static constexpr std::string_view kClassName = "Kept";
  std::string_view class_name() const override { return kClassName; }

  explicit Kept(Value value) { value_.push_back(std::move(value)); }
  ~Kept() override { Dispose(std::move(value_)); }

  const Value& value() const { return value_[0]; }
  Value Current() const override;

 private:
  Value::Items value_;
};

// Throws RESOURCE_EXHAUSTED for one that nests too deeply.
Value MakeTuple(Value::Items items);
// Of a list or a tuple.
Value::Items ItemsOf(const Value& sequence);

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

 private:
  int depth_ = 0;
  int64_t parts_ = 0;
};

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
