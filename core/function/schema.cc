#include "core/function/schema.h"

#include <algorithm>

namespace weft {
namespace {

const Type& WithoutOptional(const Type& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is given no temporaries.
  return type.kind == Type::Kind::kOptional ? type.elements[0] : type;
}

}  // namespace

bool Type::Accepts(const Value& value) const {
  using Of = Value::Kind;
  const Of actual = value.kind();
  switch (kind) {
    case Kind::kAny:
      break;
    case Kind::kNone:
      return actual == Of::kNone;
    case Kind::kBool:
      return actual == Of::kBool;
    case Kind::kInt:
      return actual == Of::kInt;
    case Kind::kDType:
      return actual == Of::kInt && DTypeFromNumber(value.ToInt()).has_value();
    case Kind::kFloat:
      return actual == Of::kFloat || actual == Of::kInt;
    case Kind::kScalar:
      return actual == Of::kFloat || actual == Of::kInt || actual == Of::kBool;
    case Kind::kString:
      return actual == Of::kString;
    case Kind::kBytes:
      return actual == Of::kBytes;
    case Kind::kTensor:
      return actual == Of::kTensor ||
             (takes_number && (actual == Of::kFloat || actual == Of::kInt || actual == Of::kBool));
    case Kind::kOptional:
      return actual == Of::kNone || elements[0].Accepts(value);
    case Kind::kList:
      return value.is_sequence() &&
             std::all_of(value.items().begin(), value.items().end(),
                         [&](const Value& item) { return elements[0].Accepts(item); });
    case Kind::kTuple:
      return value.is_sequence() &&
             std::equal(elements.begin(), elements.end(), value.items().begin(),
                        value.items().end(),
                        [](const Type& type, const Value& item) { return type.Accepts(item); });
    case Kind::kDict:
      return actual == Of::kDict &&
             std::all_of(value.entries().begin(), value.entries().end(), [&](const auto& entry) {
               return elements[0].Accepts(entry.first) && elements[1].Accepts(entry.second);
             });
    case Kind::kFuture:
      return actual == Of::kFuture;
    case Kind::kObject:
      return actual == Of::kObject &&
             (text == value.ToObject().class_name() || text == Object::kClassName);
  }
  return true;
}

bool Type::Repeats(const Value& value) const {
  const Type& list = WithoutOptional(*this);
  return list.repeat_count > 0 && !Accepts(value) && list.elements[0].Accepts(value);
}

Value Type::Repeat(const Value& value) const {
  return Value::List(Value::Items(WithoutOptional(*this).repeat_count, value));
}

std::vector<std::string> Schema::ClassNames() const {
  std::vector<const Type*> pending;
  pending.reserve(parameters_.size() + returns_.size());
  for (const Parameter& parameter : parameters_) pending.push_back(&parameter.type);
  for (const Type& type : returns_) pending.push_back(&type);
  std::vector<std::string> names;
  for (size_t i = 0; i < pending.size(); ++i) {
    const Type& type = *pending[i];
    if (type.kind == Type::Kind::kObject && type.text != Object::kClassName) {
      names.push_back(type.text);
    }
    for (const Type& element : type.elements) pending.push_back(&element);
  }
  return names;
}

std::string_view Schema::name() const {
  const std::string_view name = full_name_;
  const bool is_operator = name.starts_with("aten::") || name.starts_with("prim::");
  return is_operator ? name.substr(0, name.find('.')) : name;
}

std::string_view Schema::overload() const {
  return std::string_view(full_name_).substr(std::min(name().size() + 1, full_name_.size()));
}

}  // namespace weft
