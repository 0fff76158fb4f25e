#include "core/script/runtime/boundary.h"

#include <algorithm>

#include "core/rref/rref.h"
#include "core/script/runtime/data.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

// Copying a future costs about as much as this many plain parts.
constexpr size_t kPartsOfFuture = 64;

Value Export(const Value& value, Walk& walk);

Value::Items ExportAll(Value::Items items, Walk& walk) {
  const Walk::Step step(walk, items.size());
  for (Value& item : items) {
    if (item.kind() > Kind::kTensor) item = Export(item, walk);
  }
  return items;
}

Value ExportFuture(const Future<Value>& future, Walk& walk) {
  // The parts of futures that are shared must add up, or nested ones would take for ever.
  if (future.ready() && future.status().ok()) {
    const Walk::Step step(walk, kPartsOfFuture);
    return Future<Value>::Ready(Export(future.value(), walk));
  }
  const Promise<Value> promise(future.state()->executor());
  promise.OnCancel([future] { future.Cancel(); });
  future.OnReady([promise, walk = Walk(walk)](const Future<Value>& done) mutable {
    try {
      ThrowIfError(done.status());
      const Walk::Step step(walk, kPartsOfFuture);
      promise.Set(Export(done.value(), walk));
    } catch (...) {
      promise.Fail(CurrentExceptionStatus());
    }
  });
  return promise.future();
}

Value Export(const Value& value, Walk& walk) {
  if (value.kind() == Kind::kTuple) return Value::Tuple(ExportAll(value.items(), walk));
  if (value.kind() == Kind::kFuture) return ExportFuture(value.ToFuture(), walk);
  if (List* list = Cast<List>(value)) return Value::List(ExportAll(list->Copy(), walk));
  if (const Kept* kept = Cast<Kept>(value)) return Export(kept->value(), walk);
  Dict* const dict = Cast<Dict>(value);
  if (dict == nullptr) return value;
  Value::Entries entries = dict->Copy();
  const Walk::Step step(walk, entries.size());
  for (auto& entry : entries) entry.second = Export(entry.second, walk);
  return Value::Dict(std::move(entries));
}

// Whether it is of a type with no parts to look at.
bool IsPlain(const Value& value, TypeRef type) {
  switch (type->kind) {
    case Type::Kind::kNone:
      return value.is_none();
    case Type::Kind::kBool:
      return value.kind() == Kind::kBool;
    case Type::Kind::kInt:
      return value.kind() == Kind::kInt;
    case Type::Kind::kFloat:
      return value.kind() == Kind::kFloat;
    case Type::Kind::kNumber:
      return value.kind() >= Kind::kBool && value.kind() <= Kind::kFloat;
    case Type::Kind::kString:
      return value.kind() == Kind::kString;
    case Type::Kind::kTensor:
      return value.kind() == Kind::kTensor;
    case Type::Kind::kTuple:
      return std::ranges::count(type->members, value) > 0;
    case Type::Kind::kFuture:
      return value.kind() == Kind::kFuture;
    case Type::Kind::kRRef:
      return RRef::IsIn(value);
    case Type::Kind::kClass:
      return Cast<Instance>(value) != nullptr && As<Instance>(value).type == type;
    case Type::Kind::kOpaque:
      return value.kind() == Kind::kObject &&
             (type->name == Object::kClassName || type->name == value.ToObject().class_name());
    default:
      return false;
  }
}

bool IsInstance(const Value& value, TypeRef type, Walk& walk) {
  const auto fits = [&](const Value& part, TypeRef of) { return IsInstance(part, of, walk); };
  switch (type->kind) {
    case Type::Kind::kAny:
      return true;
    case Type::Kind::kUnion:
      return std::ranges::any_of(type->parts, [&](TypeRef member) { return fits(value, member); });
    case Type::Kind::kTuple:
      if (type->is_enum()) return IsPlain(value, type);
      return value.kind() == Kind::kTuple && std::ranges::equal(value.items(), type->parts, fits);
    case Type::Kind::kList: {
      if (Cast<List>(value) == nullptr) return false;
      const Value::Items items = ItemsOf(value);
      const Walk::Step step(walk, items.size());
      return std::ranges::all_of(items,
                                 [&](const Value& item) { return fits(item, type->parts[0]); });
    }
    case Type::Kind::kDict: {
      if (Cast<Dict>(value) == nullptr) return false;
      const Value::Entries entries = As<Dict>(value).Copy();
      const Walk::Step step(walk, entries.size());
      return std::ranges::all_of(entries, [&](const auto& entry) {
        return fits(entry.first, type->parts[0]) && fits(entry.second, type->parts[1]);
      });
    }
    default:
      return IsPlain(value, type);
  }
}

class Importer {
 public:
  explicit Importer(const std::shared_ptr<const TypeTable>& types) : types_(types) {}

  // Nothing if it does not fit.
  std::optional<Value> Try(const Value& value, TypeRef type) {
    if (IsPlain(value, type)) return value;
    if (type->is(Type::Kind::kUnion)) return TryMembers(value, type);
    if (type->is(Type::Kind::kAny)) {
      if (value.is_sequence()) return TrySequence(value, type, value.kind() == Kind::kTuple);
      return value.kind() == Kind::kDict ? TryDict(value, type, type) : value;
    }
    if (type->is(Type::Kind::kFloat) && value.kind() == Kind::kInt) return value.ToFloat();
    if (type->is(Type::Kind::kList) && value.is_sequence())
      return TrySequence(value, type->parts[0], false);
    if (type->is(Type::Kind::kTuple) && value.is_sequence() &&
        value.items().size() == type->parts.size() && !type->is_enum()) {
      return TryTuple(value, type);
    }
    if (type->is_enum() && value.kind() == Kind::kList) return Try(MakeTuple(value.items()), type);
    if (value.kind() == Kind::kDict) {
      if (type->is(Type::Kind::kDict)) return TryDict(value, type->parts[0], type->parts[1]);
      if (type->is(Type::Kind::kClass)) return TryInstance(value, type);
    }
    if (IsInstance(value, type, walk_)) return value;
    misfit = absl::StrFormat("%s where %s belongs", TypeNameOf(value), type->name);
    return std::nullopt;
  }

  // The innermost part that was refused last.
  std::string misfit;

 private:
  std::optional<Value> TryMembers(const Value& value, TypeRef type) {
    for (const TypeRef member : type->parts) {
      if (IsPlain(value, member)) return value;
    }
    for (const TypeRef member : type->parts) {
      if (member->is(Type::Kind::kNone)) continue;
      if (std::optional<Value> fitted = Try(value, member)) return fitted;
    }
    return std::nullopt;
  }

  bool Replace(Value& part, TypeRef type) {
    std::optional<Value> fitted = Try(part, type);
    if (!fitted) return false;
    part = *std::move(fitted);
    return true;
  }

  std::optional<Value> TrySequence(const Value& value, TypeRef item_type, bool as_tuple) {
    const Walk::Step step(walk_, value.items().size());
    Value::Items items = value.items();
    for (Value& item : items) {
      if (!Replace(item, item_type)) return std::nullopt;
    }
    return as_tuple ? MakeTuple(std::move(items)) : List::Of(std::move(items));
  }

  std::optional<Value> TryTuple(const Value& value, TypeRef type) {
    const Walk::Step step(walk_, type->parts.size());
    Value::Items items = value.items();
    for (size_t i = 0; i < items.size(); ++i) {
      if (!Replace(items[i], type->parts[i])) return std::nullopt;
    }
    return MakeTuple(std::move(items));
  }

  std::optional<Value> TryDict(const Value& value, TypeRef key_type, TypeRef value_type) {
    const Walk::Step step(walk_, value.entries().size());
    Value::Entries entries = value.entries();
    for (auto& [key, item] : entries) {
      if (!Replace(key, key_type) || !Replace(item, value_type)) return std::nullopt;
    }
    return Dict::Of(std::move(entries));
  }

  std::optional<Value> TryInstance(const Value& value, TypeRef type) {
    const Walk::Step step(walk_, type->fields.size());
    Ref<Instance> instance = MakeRef<Instance>(types_, type);
    const Value::Entries& entries = value.entries();
    for (size_t i = 0; i < type->fields.size(); ++i) {
      const auto entry =
          std::ranges::find(entries, Value(type->fields[i]), &std::pair<Value, Value>::first);
      if (entry == entries.end() || entries.size() != type->fields.size()) {
        misfit = "a dict whose keys are not the fields of " + type->name;
        return std::nullopt;
      }
      Value field = entry->second;
      if (!Replace(field, type->parts[i])) return std::nullopt;
      instance->Set(i, std::move(field));
    }
    return instance;
  }

  const std::shared_ptr<const TypeTable>& types_;
  Walk walk_;
};

}  // namespace

Value Export(const Value& value) {
  if (value.kind() <= Kind::kTensor) return value;
  Walk walk;
  return Export(value, walk);
}

Value Import(const Value& value, TypeRef type, const std::shared_ptr<const TypeTable>& types) {
  if (IsPlain(value, type)) return value;
  Importer importer(types);
  std::optional<Value> fitted = importer.Try(value, type);
  if (!fitted) Throw(InvalidArgument("expected %s, but found %s", type->name, importer.misfit));
  return *std::move(fitted);
}

bool IsInstance(const Value& value, TypeRef type) {
  Walk walk;
  return IsInstance(value, type, walk);
}

Value Instance::Current() const {
  Value::Entries entries;
  for (size_t i = 0; i < type->fields.size(); ++i)
    entries.emplace_back(type->fields[i], Export(Get(i)));
  return Value::Dict(std::move(entries));
}

Value Kept::Imported(TypeRef type, const std::shared_ptr<const TypeTable>& types) {
  const bool is_remembered = type->Mentions(Type::Kind::kList) || type->Mentions(Type::Kind::kDict);
  if (is_remembered) {
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < imports_.size(); ++i) {
      if (imported_as_[i].first == type) return imports_[i];
    }
  }
  std::optional<Value> fitted = Importer(types).Try(value(), type);
  // What an earlier reader took as another type may still fit as a copy.
  if (!fitted) return Import(Current(), type, types);
  if (is_remembered) {
    const std::lock_guard lock(mutex_);
    imported_as_.emplace_back(type, types);
    imports_.push_back(*fitted);
  }
  return *std::move(fitted);
}

Value Kept::Current() const { return Export(value()); }

}  // namespace weft::script
