// From an annotation to a type.

#include <algorithm>

#include "core/script/compiler/unit.h"
#include "core/script/library/intrinsics.h"
#include "core/script/syntax/parser.h"

namespace weft::script {
namespace {

using Kind = Type::Kind;

// A type is known by the last part of its path, however it was imported.
std::string LastPart(const std::string& path) { return path.substr(path.rfind('.') + 1); }

using Plain = const TypeRef TypeTable::*;

const std::map<std::string, Plain>& PlainTypes() {
  static const auto* const kTypes =
      new std::map<std::string, Plain>{{"Any", &TypeTable::any},
                                       {"NoneType", &TypeTable::none},
                                       {"bool", &TypeTable::boolean},
                                       {"int", &TypeTable::integer},
                                       {"dtype", &TypeTable::integer},
                                       {"float", &TypeTable::real},
                                       {"number", &TypeTable::number},
                                       {"Number", &TypeTable::number},
                                       {"Scalar", &TypeTable::number},
                                       {"str", &TypeTable::string},
                                       {"device", &TypeTable::string},
                                       {"Tensor", &TypeTable::tensor},
                                       {"LongTensor", &TypeTable::tensor},
                                       {"FloatTensor", &TypeTable::tensor},
                                       {"WorkerInfo", &TypeTable::worker_info}};
  return *kTypes;
}

// With how many parts each takes, or 0 for any number.
const std::map<std::string, std::pair<Kind, size_t>>& GenericTypes() {
  static const auto* const kTypes = new std::map<std::string, std::pair<Kind, size_t>>{
      {"List", {Kind::kList, 1}},      {"list", {Kind::kList, 1}},   {"Tuple", {Kind::kTuple, 0}},
      {"tuple", {Kind::kTuple, 0}},    {"Dict", {Kind::kDict, 2}},   {"dict", {Kind::kDict, 2}},
      {"Optional", {Kind::kUnion, 1}}, {"Union", {Kind::kUnion, 0}}, {"Future", {Kind::kFuture, 1}},
      {"RRef", {Kind::kRRef, 1}}};
  return *kTypes;
}

bool IsOpaque(const std::string& name) {
  return name == intrinsics::kOptimizerClass || name == intrinsics::kDistOptimizerClass ||
         name == Object::kClassName;
}

}  // namespace

TypeRef TypeOfConstant(const Value& value, TypeTable& types) {
  switch (value.kind()) {
    case Value::Kind::kNone:
      return types.none;
    case Value::Kind::kBool:
      return types.boolean;
    case Value::Kind::kInt:
      return types.integer;
    case Value::Kind::kFloat:
      return types.real;
    case Value::Kind::kString:
      return types.string;
    default:
      return types.any;
  }
}

bool Unit::IsReservedTypeName(const std::string& name) {
  return PlainTypes().contains(name) || GenericTypes().contains(name) || IsOpaque(name);
}

TypeRef Unit::ResolveType(const Expr& annotation, const Callee* within) {
  const Source& source = within != nullptr ? *within->source : source_;
  if (annotation.is_none()) return types_->none;
  if (annotation.kind == Expr::Kind::kConstant && annotation.value.kind() == Value::Kind::kString) {
    const Expr quoted = ParseQuotedType(source, annotation.at, annotation.value.ToString().size());
    if (quoted.at > annotation.at) return ResolveType(quoted, within);
  }
  if (annotation.kind == Expr::Kind::kBinary && annotation.text == "|") {
    return types_->UnionOf(
        {ResolveType(annotation.parts[0], within), ResolveType(annotation.parts[1], within)});
  }
  if (annotation.kind == Expr::Kind::kSubscript) return ResolveGeneric(annotation, within);
  if (annotation.kind == Expr::Kind::kEllipsis) {
    source.Refuse(annotation.at, "a tuple of any length is not supported in scripts; use a List");
  }
  return ResolveName(annotation, within);
}

TypeRef Unit::ResolveName(const Expr& name, const Callee* within) {
  const Source& source = within != nullptr ? *within->source : source_;
  const bool in_library = within != nullptr && within->in_library;
  const std::string word = LastPart(PathOf(name, in_library));
  if (word.empty()) source.Refuse(name.at, "expected a type");
  if (in_library && word.size() == 1) {
    // No class can have such a name.
    const std::string variable = "'" + word;
    const auto bound = within->bindings.find(variable);
    return bound != within->bindings.end() ? bound->second
                                           : types_->Named(Kind::kVariable, variable);
  }
  if (const TypeRef own = in_library ? nullptr : FindClass(name.text)) return own;
  if (const auto plain = PlainTypes().find(word); plain != PlainTypes().end())
    return (*types_).*(plain->second);
  if (IsOpaque(word)) return types_->Named(Kind::kOpaque, word);
  if (word == "Size") return types_->ListOf(types_->integer);
  if (word == "RRef" || word == "Future")
    return types_->Make(GenericTypes().at(word).first, {types_->any});
  if (GenericTypes().contains(word)) {
    source.Refuse(name.at,
                  absl::StrFormat("`%s` needs the types of its contents, as in List[int]", word));
  }
  source.Refuse(name.at, absl::StrFormat("`%s` is not a type that scripts know", word));
}

TypeRef Unit::ResolveGeneric(const Expr& subscript, const Callee* within) {
  const Source& source = within != nullptr ? *within->source : source_;
  const Expr& head = subscript.parts[0];
  const Expr& inside = subscript.parts[1];
  const std::string word = LastPart(PathOf(head, within != nullptr && within->in_library));
  if (word == "Final") return ResolveType(inside, within);
  const auto generic = GenericTypes().find(word);
  if (generic == GenericTypes().end())
    source.Refuse(head.at, absl::StrFormat("`%s[...]` is not a type that scripts know", word));
  const auto [kind, count] = generic->second;
  std::vector<TypeRef> parts;
  for (const Expr& part : inside.kind == Expr::Kind::kTuple ? absl::MakeConstSpan(inside.parts)
                                                            : absl::MakeConstSpan(&inside, 1)) {
    parts.push_back(ResolveType(part, within));
  }
  if ((count != 0 && parts.size() != count) || (kind == Kind::kUnion && parts.empty())) {
    source.Refuse(head.at, absl::StrFormat("`%s` takes %s, not %d", word,
                                           count == 2 ? "two types" : "one type", parts.size()));
  }
  if (word == "Optional") parts.push_back(types_->none);
  if (kind == Kind::kDict && !CanBeKey(parts[0])) {
    source.Refuse(inside.at, absl::StrFormat("%s cannot be the key of a dict", parts[0]->name));
  }
  return types_->Make(kind, std::move(parts));
}

}  // namespace weft::script
