#include <algorithm>
#include <set>

#include "core/script/compiler/function_compiler.h"

namespace weft::script {
namespace {

bool IsSequenceOfTargets(const Expr& expr) {
  return expr.kind == Expr::Kind::kTuple || expr.kind == Expr::Kind::kList;
}

bool HasStar(const Expr& sequence) {
  return std::ranges::count(sequence.parts, Expr::Kind::kStarred, &Expr::kind) > 0;
}

// Whether a value of `type` could keep an object of the class alive on this worker.
bool CanHold(TypeRef type, TypeRef of_class) {
  std::set<TypeRef> seen;
  for (std::vector<TypeRef> pending = {type}; !pending.empty();) {
    const TypeRef next = pending.back();
    pending.pop_back();
    if (next == of_class) return true;
    if (!next->is(Type::Kind::kRRef) && seen.insert(next).second)
      std::ranges::copy(next->parts, std::back_inserter(pending));
  }
  return false;
}

}  // namespace

void FunctionCompiler::CompileAssignment(const Statement& statement) {
  const Expr& first = statement.parts[0];
  const Expr& source = statement.parts.back();
  const bool has_one_target = statement.parts.size() == 2;
  // `a, b = b, a` needs no tuple.
  if (has_one_target && IsSequenceOfTargets(first) && source.kind == Expr::Kind::kTuple &&
      first.parts.size() == source.parts.size() && !HasStar(first) && !HasStar(source)) {
    Operands values;
    for (size_t i = 0; i < source.parts.size(); ++i)
      values.push_back(emit_.Snapshot(Compile(source.parts[i])));
    for (size_t i = 0; i < values.size(); ++i) Assign(first.parts[i], values[i]);
    return;
  }
  // A variable that is bound anew takes whatever type it is given.
  const Variable* variable = first.kind == Expr::Kind::kName ? FindVariable(first.text) : nullptr;
  Operand value =
      Compile(source, variable != nullptr && variable->depth >= depth_ ? nullptr : PeekType(first));
  if (!has_one_target) {
    value = emit_.Snapshot(value).Borrowed();
    value.is_fresh = value.is_empty = false;
  }
  for (size_t i = 0; i + 1 < statement.parts.size(); ++i) Assign(statement.parts[i], value);
}

void FunctionCompiler::CompileAnnotated(const Statement& statement) {
  const Expr& target = statement.parts[0];
  const TypeRef type = unit_.ResolveType(statement.parts[1], &function_);
  if (statement.parts.size() == 2) Refuse("a variable needs a value where it is declared");
  const Operand value = Compile(statement.parts[2], type);
  if (target.kind == Expr::Kind::kName) return SetVariable(target.text, value, type);
  if (!DefineField(target, value, type)) Assign(target, Convert(value, type, "the value"));
}

void FunctionCompiler::CompileAugmented(const Statement& statement) {
  const Place place = PlaceOf(statement.parts[0]);
  const Operand old = place.load();
  const Operand result = InPlace(statement.text, old, Compile(statement.parts[1], old.type));
  const bool changed_in_place = old.type == types_.tensor || old.type->is(Kind::kList);
  if (!changed_in_place || !place.loads_itself) return place.store(result);
  emit_.Emit({Op::kClear, result.slot});
}

void FunctionCompiler::CompileDelete(const Expr& target) {
  const Visit visit(*this, target.at);
  if (target.kind == Expr::Kind::kName && FindVariable(target.text) != nullptr) {
    emit_.Emit({Op::kClear, LoadVariable(target.text).slot});
    *FindVariable(target.text) = {};
    return;
  }
  if (target.kind != Expr::Kind::kSubscript)
    Refuse("only a variable, or an item of a list or a dict, can be deleted");
  Operands arguments = {Compile(target.parts[0])};
  if (target.parts[1].kind == Expr::Kind::kSlice) {
    std::ranges::copy(SliceBounds(target.parts[1]), std::back_inserter(arguments));
    arguments.push_back(MakeList({}, nullptr));
    CallBuiltin("operator.setslice", arguments);
    return;
  }
  arguments.push_back(Compile(target.parts[1]));
  if (!TryMethod("__delitem__", arguments))
    emit_.Emit({Op::kClear, CallBuiltin("operator.delitem", arguments).slot});
}

void FunctionCompiler::Assign(const Expr& target, const Operand& value) {
  const Visit visit(*this, target.at);
  if (target.kind == Expr::Kind::kName) return SetVariable(target.text, value);
  if (IsSequenceOfTargets(target)) return Unpack(target, value);
  if (!DefineField(target, value, nullptr)) PlaceOf(target).store(value);
}

void FunctionCompiler::Unpack(const Expr& targets, Operand value) {
  const size_t count = targets.parts.size();
  const size_t stars = std::ranges::count(targets.parts, Expr::Kind::kStarred, &Expr::kind);
  if (stars > 1) Refuse("only one target may have a `*`");
  if (value.type == types_.tensor) value = CallBuiltin("torch.unbind", {value});
  if (value.type->is(Kind::kList) && stars == 0) {
    value = Intrinsic(intrinsics::UnpackList, {value, Constant(count)},
                      types_.Make(Kind::kTuple, std::vector(count, value.type->parts[0])));
  }
  if (!value.type->is(Kind::kTuple))
    Refuse("%s cannot be unpacked%s", value.type->name, stars > 0 ? " with a `*`" : "");
  const Operands items = ItemsOf(value);
  if (stars == 0 ? items.size() != count : items.size() < count - 1) {
    Refuse("cannot unpack %d values into %d targets", items.size(), count);
  }
  auto next = items.begin();
  for (const Expr& target : targets.parts) {
    if (target.kind != Expr::Kind::kStarred) {
      Assign(target, *next++);
      continue;
    }
    const auto first = std::exchange(next, next + static_cast<ptrdiff_t>(items.size() + 1 - count));
    Assign(target.parts[0], MakeTuple({first, next}));
  }
}

// A class gets its fields from the first assignments to them in __init__.
bool FunctionCompiler::DefineField(const Expr& target, const Operand& value, TypeRef annotation) {
  if (!constructed_ || target.kind != Expr::Kind::kAttribute ||
      target.parts[0].kind != Expr::Kind::kName ||
      target.parts[0].text != function_.syntax->parameters[0].name) {
    return false;
  }
  Type& owner = *function_.owner;
  if (owner.FindField(target.text) || unit_.FindFunction(owner.name + "." + target.text) != nullptr)
    return false;
  if (depth_ > 0)
    Refuse("the first assignment to the field `%s` cannot be inside a branch or a loop",
           target.text);
  if (annotation == nullptr) annotation = PeekType(target);
  const TypeRef type = annotation != nullptr ? annotation : value.type;
  if (CanHold(type, &owner))
    Refuse("a field of %s cannot hold %s, since such objects might never be freed", owner.name,
           owner.name);
  owner.fields.push_back(target.text);
  owner.parts.push_back(type);
  AttributeOf(*constructed_, target.text).store(value);
  return true;
}

// The type that a place is declared with, if that shows without compiling anything.
TypeRef FunctionCompiler::PeekType(const Expr& place) {
  if (place.kind == Expr::Kind::kName) {
    const Variable* variable = FindVariable(place.text);
    return variable != nullptr && variable->type != nullptr ? variable->declared : nullptr;
  }
  if (place.kind != Expr::Kind::kAttribute && place.kind != Expr::Kind::kSubscript) return nullptr;
  const TypeRef whole = PeekType(place.parts[0]);
  if (whole == nullptr) return nullptr;
  if (place.kind == Expr::Kind::kSubscript) {
    if (!whole->is(Kind::kList) && !whole->is(Kind::kDict)) return nullptr;
    return place.parts[1].kind == Expr::Kind::kSlice ? whole : whole->parts.back();
  }
  if (const std::optional<size_t> field = whole->FindField(place.text)) return whole->parts[*field];
  const Declaration* declared =
      whole->is(Kind::kClass) ? unit_.FindField(whole, place.text) : nullptr;
  return declared != nullptr && declared->type ? unit_.ResolveType(*declared->type, nullptr)
                                               : nullptr;
}

}  // namespace weft::script
