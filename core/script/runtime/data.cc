#include "core/script/runtime/data.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "absl/hash/hash.h"
#include "core/ops/elementwise.h"
#include "core/script/runtime/arithmetic.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

// A walk asks its watchdog about once a millisecond.
constexpr size_t kEffortPerCheck = 1 << 16;

// What the outermost Dispose() of this thread has yet to free.
constinit thread_local std::vector<Value::Items>* disposing = nullptr;

bool IsNumber(const Value& value) {
  return value.kind() >= Kind::kBool && value.kind() <= Kind::kFloat;
}

bool IsSequence(const Value& value) {
  return value.kind() == Kind::kTuple || Cast<List>(value) != nullptr;
}

template <class T>
int Order(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

[[noreturn]] void RefuseDepth() {
  Throw(Failure(Code::kResourceExhausted, "the value is nested more than %d deep", kMaxValueDepth));
}

// Of comparing or hashing it, without its parts.
size_t EffortOf(const Value& value) {
  return value.kind() == Kind::kString ? 1 + value.ToString().size() / 64 : 1;
}

// A tuple's parts may be shared, and so far more than memory holds.
size_t HashOfKey(const Value& key, size_t& parts) {
  if (++parts > kMaxKeyParts) {
    Throw(Failure(Code::kResourceExhausted, "a key of a dict may have at most %d parts",
                  kMaxKeyParts));
  }
  switch (key.kind()) {
    case Kind::kNone:
      return 0;
    case Kind::kInt:
      return absl::HashOf(key.ToInt());
    case Kind::kBool:
    case Kind::kFloat:
      return std::isnan(FloatOf(key)) ? 0 : absl::HashOf(FloatOf(key));
    case Kind::kString:
      return absl::HashOf(key.ToString());
    case Kind::kTensor:
      return absl::HashOf(key.ToTensor().identity());
    case Kind::kTuple: {
      size_t hash = 0;
      for (const Value& item : key.items()) hash = absl::HashOf(hash, HashOfKey(item, parts));
      return hash;
    }
    default:
      ThrowWrongType("a key of a dict", key);
  }
}

}  // namespace

void Dispose(Value::Items values) {
  if (std::ranges::none_of(values, [](const Value& value) { return value.kind() > Kind::kTensor; }))
    return;
  if (disposing != nullptr) return disposing->push_back(std::move(values));
  std::vector<Value::Items> pending;
  disposing = &pending;
  for (values.clear(); !pending.empty(); values.clear()) {
    values = std::move(pending.back());
    pending.pop_back();
  }
  disposing = nullptr;
}

void CheckItemCount(size_t count) {
  if (count <= kMaxItems) return;
  Throw(Failure(Code::kResourceExhausted, "a list or a dict may have at most %d items", kMaxItems));
}

void CheckStringSize(size_t bytes) {
  if (bytes <= kMaxStringBytes) return;
  Throw(Failure(Code::kResourceExhausted, "a string may have at most %d bytes", kMaxStringBytes));
}

void AppendText(std::string& result, std::string_view piece) {
  CheckStringSize(result.size() + piece.size());
  result += piece;
}

Value List::Of(Value::Items items) {
  CheckItemCount(items.size());
  return MakeRef<List>(std::move(items));
}

Value List::At(int64_t index) {
  const std::lock_guard lock(mutex_);
  return items_[PositionOf(index, items_.size())];
}

std::unique_lock<std::mutex> List::LockToChange() {
  std::unique_lock lock(mutex_);
  while (rewriting_) {
    lock.unlock();
    rewriting_.wait(true);
    lock.lock();
  }
  return lock;
}

void List::Rewrite(absl::FunctionRef<void(Value::Items&)> edit) {
  Value::Items items = Change([&](const Value::Items& held) {
    Value::Items copy = held;
    rewriting_ = true;
    return copy;
  });
  const absl::Cleanup end = [&] {
    rewriting_ = false;
    rewriting_.notify_all();
  };
  edit(items);
  const std::lock_guard lock(mutex_);
  items_.swap(items);
}

size_t Dict::KeyHash::operator()(const Value& key) const {
  size_t parts = 0;
  return HashOfKey(key, parts);
}

// NaN equals itself here, since a table must find what it holds.
bool Dict::KeyEqual::operator()(const Value& a, const Value& b) const {
  if (a.kind() != b.kind()) return false;
  if (a.kind() == Kind::kTuple) return std::ranges::equal(a.items(), b.items(), *this);
  return a == b || (a.kind() == Kind::kFloat && std::isnan(a.ToFloat()) && std::isnan(b.ToFloat()));
}

Value Dict::Of(Value::Entries entries) {
  Ref<Dict> dict = MakeRef<Dict>();
  for (auto& [key, value] : entries) dict->Set(key, std::move(value));
  return dict;
}

Dict::~Dict() { Clear(); }

size_t Dict::size() {
  const std::lock_guard lock(mutex_);
  return positions_.size();
}

std::optional<Value> Dict::Find(const Value& key) {
  const std::lock_guard lock(mutex_);
  const auto found = positions_.find(key);
  return found != positions_.end() ? std::optional(entries_[found->second]->second) : std::nullopt;
}

const Value& Dict::Put(const Value& key, Value& value, bool replace) {
  if (const auto found = positions_.find(key); found != positions_.end()) {
    Value& held = entries_[found->second]->second;
    if (replace) std::swap(held, value);
    return held;
  }
  CheckItemCount(positions_.size() + 1);
  entries_.emplace_back(std::in_place, key, std::move(value));
  positions_.emplace(key, entries_.size() - 1);
  return entries_.back()->second;
}

Value Dict::Set(const Value& key, Value value, bool replace) {
  const std::lock_guard lock(mutex_);
  return Put(key, value, replace);
}

void Dict::Update(Value::Entries entries, Walk& walk) {
  // Beforehand, so that a cancellation cannot leave it half done.
  for (const auto& [key, value] : entries)
    walk.Spend(key.kind() == Kind::kTuple ? kMaxKeyParts : EffortOf(key));
  const std::lock_guard lock(mutex_);
  for (auto& [key, value] : entries) Put(key, value, /*replace=*/true);
}

Dict::Entry Dict::TakeEntry(size_t position) {
  Entry entry = std::exchange(entries_[position], std::nullopt);
  positions_.erase(entry->first);
  if (entries_.size() > 2 * positions_.size()) {
    std::erase(entries_, std::nullopt);
    for (size_t i = 0; i < entries_.size(); ++i) positions_[entries_[i]->first] = i;
    first_ = 0;
  }
  return entry;
}

std::optional<Value> Dict::Remove(const Value& key) {
  const std::lock_guard lock(mutex_);
  const auto found = positions_.find(key);
  if (found == positions_.end()) return std::nullopt;
  return std::move(TakeEntry(found->second)->second);
}

std::optional<std::pair<Value, Value>> Dict::RemoveFirst() {
  const std::lock_guard lock(mutex_);
  if (positions_.empty()) return std::nullopt;
  while (!entries_[first_]) ++first_;
  return TakeEntry(first_);
}

void Dict::Clear() {
  Value::Items values;
  {
    const std::lock_guard lock(mutex_);
    values.reserve(positions_.size());
    for (Entry& entry : entries_) {
      if (entry) values.push_back(std::move(entry->second));
    }
    entries_.clear();
    positions_.clear();
    first_ = 0;
  }
  Dispose(std::move(values));
}

Value::Entries Dict::Copy() {
  Value::Entries entries;
  const std::lock_guard lock(mutex_);
  entries.reserve(positions_.size());
  for (const Entry& entry : entries_) {
    if (entry) entries.push_back(*entry);
  }
  return entries;
}

Value Instance::Get(size_t field) const {
  const std::lock_guard lock(mutex_);
  return fields_.at(field);
}

void Instance::Set(size_t field, Value value) {
  const std::lock_guard lock(mutex_);
  std::swap(fields_.at(field), value);
}

void Instance::ExpectDefault(Special what) const {
  if (!type->Decides(what)) return;
  const char* const methods = what == Special::kEquality ? "__eq__"
                              : what == Special::kTruth  ? "__bool__ or __len__"
                                                         : "__str__ or __repr__";
  Throw(Failure(Code::kUnimplemented,
                "calling the %s of %s through an Any or a Union is not supported in scripts; test "
                "it first, in a variable, with isinstance()",
                methods, type->name));
}

Value MakeTuple(Value::Items items) {
  Value tuple = Value::Tuple(std::move(items));
  if (tuple.depth() > kMaxValueDepth) RefuseDepth();
  return tuple;
}

Value::Items ItemsOf(const Value& sequence) {
  List* list = Cast<List>(sequence);
  return list != nullptr ? list->Copy() : sequence.items();
}

Walk::Step::Step(Walk& walk, size_t parts) : walk_(walk) {
  walk.parts_ += static_cast<int64_t>(parts);
  if (walk.parts_ > kMaxValueParts) {
    Throw(Failure(Code::kResourceExhausted, "the value has more than %d parts", kMaxValueParts));
  }
  if (walk.depth_ == kMaxValueDepth) RefuseDepth();
  walk.Spend(parts);
  ++walk.depth_;
}

void Walk::Spend(size_t effort) {
  unchecked_effort_ += effort;
  if (watchdog_ == nullptr || unchecked_effort_ < kEffortPerCheck) return;
  unchecked_effort_ = 0;
  watchdog_->CheckWanted();
}

bool Equal(const Value& a, const Value& b, Walk& walk) {
  walk.Spend(EffortOf(a));
  if (a.kind() != b.kind()) return IsNumber(a) && IsNumber(b) && FloatOf(a) == FloatOf(b);
  if (a.kind() == Kind::kTensor)
    return a == b || Equal(ItemOf(a.ToTensor()), ItemOf(b.ToTensor()), walk);
  if (IsSequence(a) && IsSequence(b)) {
    const Value::Items left = ItemsOf(a);
    const Value::Items right = ItemsOf(b);
    const Walk::Step step(walk, left.size() + right.size());
    return std::ranges::equal(left, right,
                              [&](const Value& x, const Value& y) { return Equal(x, y, walk); });
  }
  for (const Value* side : {&a, &b}) {
    if (const Instance* object = Cast<Instance>(*side)) object->ExpectDefault(Special::kEquality);
  }
  Dict* const left = Cast<Dict>(a);
  Dict* const right = Cast<Dict>(b);
  if (left == nullptr || right == nullptr) return a == b;
  const Walk::Step step(walk, left->size());
  return left->size() == right->size() && std::ranges::all_of(left->Copy(), [&](const auto& entry) {
           walk.Spend(EffortOf(entry.first));
           const std::optional<Value> other = right->Find(entry.first);
           return other && Equal(entry.second, *other, walk);
         });
}

int Compare(const Value& a, const Value& b, Walk& walk) {
  walk.Spend(EffortOf(a));
  if (a.kind() == Kind::kInt && b.kind() == Kind::kInt) return Order(a.ToInt(), b.ToInt());
  if (IsNumber(a) && IsNumber(b)) {
    const auto key = [](double x) { return std::pair(std::isnan(x), std::isnan(x) ? 0 : x); };
    return Order(key(FloatOf(a)), key(FloatOf(b)));
  }
  if (a.kind() == Kind::kString) return a.ToString().compare(b.ToString());
  if (a.kind() == Kind::kTensor) return Compare(ItemOf(a.ToTensor()), ItemOf(b.ToTensor()), walk);
  if (!IsSequence(a) || !IsSequence(b)) {
    Throw(InvalidArgument("TypeError: %s and %s have no order", TypeNameOf(a), TypeNameOf(b)));
  }
  const Value::Items left = ItemsOf(a);
  const Value::Items right = ItemsOf(b);
  const Walk::Step step(walk, left.size() + right.size());
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    if (const int order = Compare(left[i], right[i], walk)) return order;
  }
  return Order(left.size(), right.size());
}

bool Truth(const Value& value) {
  if (IsNumber(value)) return FloatOf(value) != 0;
  if (value.kind() == Kind::kString) return !value.ToString().empty();
  if (value.kind() == Kind::kTuple) return !value.items().empty();
  if (value.kind() == Kind::kTensor) {
    if (value.ToTensor().numel() == 1) return value.ToTensor().Item() != 0;
    Throw(InvalidArgument("Boolean value of Tensor with %s is ambiguous",
                          value.ToTensor().numel() == 0 ? "no values" : "more than one value"));
  }
  if (List* list = Cast<List>(value)) return list->Read([](auto& items) { return !items.empty(); });
  if (Dict* dict = Cast<Dict>(value)) return dict->size() > 0;
  if (const Instance* object = Cast<Instance>(value)) object->ExpectDefault(Special::kTruth);
  return !value.is_none();
}

double FloatOf(const Value& number) {
  return number.kind() == Kind::kBool ? number.ToBool() : number.ToFloat();
}

Value ItemOf(const Tensor& tensor) {
  if (tensor.numel() != 1) {
    Throw(
        InvalidArgument("a Tensor with %d elements cannot be converted to Scalar", tensor.numel()));
  }
  if (IsFloating(tensor.dtype())) return tensor.Item();
  if (tensor.dtype() == DType::kBool) return tensor.Item() != 0;
  return ops::ScalarOf(tensor).As<int64_t>();
}

}  // namespace weft::script
