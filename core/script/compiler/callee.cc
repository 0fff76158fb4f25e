// Between a script's signatures and schemas.

#include "core/script/compiler/callee.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/script/runtime/boundary.h"
#include "core/script/runtime/text.h"

namespace weft::script {
namespace {

using Kind = Type::Kind;

TypeRef TypeOf(const weft::Type& type, TypeTable& types) {
  using Of = weft::Type::Kind;
  std::vector<TypeRef> parts;
  parts.reserve(type.elements.size());
  for (const weft::Type& element : type.elements) parts.push_back(TypeOf(element, types));
  switch (type.kind) {
    case Of::kAny:
    case Of::kBytes:
      return types.any;
    case Of::kNone:
      return types.none;
    case Of::kBool:
      return types.boolean;
    case Of::kInt:
    case Of::kDType:
      return types.integer;
    case Of::kFloat:
      return types.real;
    case Of::kScalar:
      return types.number;
    case Of::kString:
      return types.string;
    case Of::kTensor:
      return types.tensor;
    case Of::kOptional:
      return types.OptionalOf(parts[0]);
    case Of::kList:
      return types.Make(Kind::kList, parts);
    case Of::kTuple:
      return types.Make(Kind::kTuple, parts);
    case Of::kDict:
      return types.Make(Kind::kDict, parts);
    case Of::kFuture:
      return types.Make(Kind::kFuture, parts);
    case Of::kObject:
      break;
  }
  return type.text == "RRef" ? types.Make(Kind::kRRef, {types.any})
                             : types.Named(Kind::kOpaque, type.text);
}

TypeRef ResultOf(const Schema& schema, TypeTable& types) {
  std::vector<TypeRef> parts;
  for (const weft::Type& type : schema.returns()) parts.push_back(TypeOf(type, types));
  if (parts.empty()) return types.none;
  // A caller of an asynchronous handler gets the future's value.
  if (parts.size() == 1) return parts[0]->is(Kind::kFuture) ? parts[0]->parts[0] : parts[0];
  if (schema.declaration().ends_with("(Tensor values, Tensor indices)")) {
    return types.NamedTuple("(values: Tensor, indices: Tensor)", parts, {"values", "indices"});
  }
  return types.Make(Kind::kTuple, parts);
}

// What a schema cannot say is `Any`, and is checked as the value is imported.
std::string Spell(TypeRef type, bool is_argument) {
  const auto part = [&](size_t index) { return Spell(type->parts[index], is_argument); };
  switch (type->kind) {
    case Kind::kNumber:
      return "Scalar";
    case Kind::kList:
      return part(0) + "[]";
    case Kind::kDict:
      return "Dict(" + part(0) + ", " + part(1) + ")";
    case Kind::kFuture:
      return "Future(" + part(0) + ")";
    case Kind::kRRef:
      return "RRef";
    case Kind::kUnion:
      return type->name.starts_with("Optional") ? part(0) + "?" : "Any";
    case Kind::kClass:
      // It may come as a dict of its fields.
      return is_argument ? "Any" : type->name;
    case Kind::kTuple: {
      std::vector<std::string> parts;
      parts.reserve(type->parts.size());
      for (size_t i = 0; i < type->parts.size(); ++i) parts.push_back(part(i));
      return "(" + absl::StrJoin(parts, ", ") + ")";
    }
    default:
      return type->name;
  }
}

std::string Spell(const Value& literal) {
  return literal.kind() == Value::Kind::kString ? '"' + literal.ToString() + '"' : Repr(literal);
}

}  // namespace

std::string Callee::Describe() const {
  std::vector<std::string> parts;
  bool keyword_only = false;
  for (const Formal& formal : parameters) {
    if (formal.keyword_only && !std::exchange(keyword_only, true)) parts.emplace_back("*");
    parts.push_back(formal.name + ": " + formal.type->name);
    if (formal.has_default())
      parts.back() += " = " + (formal.constant_default ? Repr(*formal.constant_default) : "...");
  }
  if (variadic) parts.emplace_back("...");
  return absl::StrFormat("%s(%s)%s", name, absl::StrJoin(parts, ", "),
                         result != nullptr ? " -> " + result->name : "");
}

Callee CalleeOfSchema(const Schema& schema, TypeTable& types) {
  Callee callee{.name = schema.full_name(),
                .variadic = schema.is_variadic(),
                .result = ResultOf(schema, types),
                .schema = &schema};
  for (const Parameter& parameter : schema.parameters()) {
    const bool is_optional = parameter.type.kind == weft::Type::Kind::kOptional;
    callee.parameters.push_back(
        {.name = parameter.name,
         .type = TypeOf(parameter.type, types),
         .constant_default = parameter.default_value,
         .keyword_only = parameter.keyword_only,
         .repeat_count = (is_optional ? parameter.type.elements[0] : parameter.type).repeat_count,
         .takes_number = parameter.type.takes_number});
  }
  return callee;
}

std::string SchemaTextOf(const Callee& callee) {
  std::vector<std::string> parts;
  bool keyword_only = false;
  for (const Formal& formal : callee.parameters) {
    if (formal.keyword_only && !std::exchange(keyword_only, true)) parts.emplace_back("*");
    const std::string type = Spell(formal.type, /*is_argument=*/true);
    if (formal.computed_default != nullptr) {
      parts.push_back(type + "? " + formal.name + "=None");
    } else {
      parts.push_back(type + " " + formal.name +
                      (formal.constant_default ? "=" + Spell(*formal.constant_default) : ""));
    }
  }
  // A schema would read a tuple of one as that one.
  const bool is_short_tuple = callee.result != nullptr && callee.result->is(Kind::kTuple) &&
                              callee.result->parts.size() < 2;
  const std::string result = callee.result == nullptr || is_short_tuple
                                 ? "Any"
                                 : Spell(callee.result, /*is_argument=*/false);
  return absl::StrFormat("%s(%s) -> %s", callee.name, absl::StrJoin(parts, ", "),
                         result == "None" ? "()" : result);
}

std::optional<Value> LiteralOf(const Expr& expr, TypeRef type) {
  if (expr.kind != Expr::Kind::kConstant) return std::nullopt;
  const Value& value = expr.value;
  if (value.kind() == Value::Kind::kString && value.ToString().find('"') != std::string::npos)
    return std::nullopt;
  if (IsInstance(value, type)) return value;
  if (value.kind() == Value::Kind::kInt && IsInstance(0.0, type)) return value.ToFloat();
  return std::nullopt;
}

}  // namespace weft::script
