#include "core/function/value.h"

#include <algorithm>
#include <ostream>

#include "absl/strings/escaping.h"
#include "core/base/error.h"

namespace weft {
namespace {

std::string_view KindName(Value::Kind kind) {
  static constexpr const char* kNames[] = {"None",   "bool", "int",   "float", "str",    "bytes",
                                           "Tensor", "list", "tuple", "Dict",  "Future", "Object"};
  return kNames[static_cast<size_t>(kind)];
}

std::ostream& operator<<(std::ostream& out, const std::pair<Value, Value>& entry) {
  return out << entry.first << ": " << entry.second;
}

template <class T>
std::ostream& PrintAll(std::ostream& out, char open, const std::vector<T>& items, char close) {
  out << open;
  for (size_t i = 0; i < items.size(); ++i) out << (i > 0 ? ", " : "") << items[i];
  return out << close;
}

}  // namespace

Value::Value(std::string text) : Value(Kind::kString, MakeRef<Box<std::string>>(std::move(text))) {}

Value::Value(const Future<Value>& future) : Value(Kind::kFuture, future.state()) {}

Value Value::Bytes(std::string bytes) {
  return {Kind::kBytes, MakeRef<Box<std::string>>(std::move(bytes))};
}

Value Value::List(Items items) { return Sequence(Kind::kList, std::move(items)); }

Value Value::Tuple(Items items) { return Sequence(Kind::kTuple, std::move(items)); }

Value Value::Sequence(Kind kind, Items items) {
  int deepest = 0;
  for (const Value& item : items) deepest = std::max(deepest, item.depth());
  return {kind, MakeRef<Box<Items>>(std::move(items), deepest + 1)};
}

Value Value::Dict(Entries entries) {
  int deepest = 0;
  for (const auto& [key, item] : entries) deepest = std::max({deepest, key.depth(), item.depth()});
  return {Kind::kDict, MakeRef<Box<Entries>>(std::move(entries), deepest + 1)};
}

int Value::depth() const {
  if (kind_ == Kind::kDict) return static_cast<const Box<Entries>*>(shared_)->depth;
  return is_sequence() ? static_cast<const Box<Items>*>(shared_)->depth : 0;
}

Future<Value> Value::ToFuture() const {
  using State = Future<Value>::State;
  Expect(Kind::kFuture);
  return Future<Value>(Ref<State>(static_cast<State*>(shared_)));
}

void Value::ThrowWrongKind(Kind expected) const { ThrowWrongType(KindName(expected), *this); }

bool Value::Equals(const Value& other) const {
  if (kind_ != other.kind_) return false;
  switch (kind_) {
    case Kind::kNone:
      break;
    case Kind::kBool:
    case Kind::kInt:
      return int_ == other.int_;
    case Kind::kFloat:
      return float_ == other.float_;
    case Kind::kString:
    case Kind::kBytes:
      return ToString() == other.ToString();
    case Kind::kTensor:
      return tensor_.identity() == other.tensor_.identity();
    case Kind::kList:
    case Kind::kTuple:
      return items() == other.items();
    case Kind::kDict:
      return entries() == other.entries();
    case Kind::kFuture:
    case Kind::kObject:
      return shared_ == other.shared_;
  }
  return true;
}

std::ostream& Value::Print(std::ostream& out) const {
  switch (kind_) {
    case Kind::kNone:
      return out << "None";
    case Kind::kBool:
      return out << (ToBool() ? "True" : "False");
    case Kind::kInt:
      return out << int_;
    case Kind::kFloat:
      return out << float_;
    case Kind::kString:
      return out << '"' << absl::Utf8SafeCHexEscape(ToString()) << '"';
    case Kind::kBytes:
      return out << "b\"" << absl::CHexEscape(ToString()) << '"';
    case Kind::kTensor:
      return out << Describe(tensor_);
    case Kind::kList:
      return PrintAll(out, '[', items(), ']');
    case Kind::kTuple:
      return PrintAll(out, '(', items(), ')');
    case Kind::kDict:
      return PrintAll(out, '{', entries(), '}');
    case Kind::kFuture:
    case Kind::kObject:
      break;
  }
  return out << '<' << TypeNameOf(*this) << '>';
}

std::string TypeNameOf(const Value& value) {
  return std::string(value.kind() == Value::Kind::kObject ? value.ToObject().class_name()
                                                          : KindName(value.kind()));
}

void ThrowWrongType(std::string_view expected, const Value& value) {
  Throw(InvalidArgument("expected %s, got %s", expected, TypeNameOf(value)));
}

}  // namespace weft
