// A function's frame and variables.

#include "core/script/compiler/function_compiler.h"

#include "core/script/limits.h"

namespace weft::script {

FunctionCompiler::Visit::Visit(FunctionCompiler& compiler, Offset at)
    : compiler_(compiler), outer_(std::exchange(compiler.emit_.at, at)) {
  if (++compiler.unit_.steps > kMaxCompileSteps)
    compiler.Refuse("the script is too large to compile");
  if (++compiler.unit_.depth > kMaxCompileDepth) {
    compiler.Refuse(
        "definitions depend on each other too deeply; declare the result types of functions");
  }
}

FunctionCompiler::Visit::~Visit() {
  --compiler_.unit_.depth;
  compiler_.emit_.at = outer_;
}

FunctionCompiler::FunctionCompiler(Unit& unit, Callee& function, Routine& routine)
    : unit_(unit), types_(unit.types()), function_(function), routine_(routine), emit_(routine) {
  routine.name = function.name;
  routine.source = function.in_library ? nullptr : function.source;
  emit_.at = function.syntax->at;
}

void FunctionCompiler::RefuseAt(Offset at, const std::string& problem) const {
  function_.source->Refuse(at, problem);
}

void FunctionCompiler::DeclareParameters(bool with_defaults_as_none) {
  for (const Formal& formal : function_.parameters) {
    const bool may_be_none = with_defaults_as_none && formal.computed_default != nullptr;
    const TypeRef type = may_be_none ? types_.OptionalOf(formal.type) : formal.type;
    const size_t number = NewVariable(formal.name);
    scope_.variables[number] = {type, type};
    routine_.parameters.push_back(type);
  }
}

void FunctionCompiler::CompileBody() {
  using Role = Callee::Role;
  const FunctionSyntax& syntax = *function_.syntax;
  const Visit visit(*this, syntax.at);
  DeclareParameters(/*with_defaults_as_none=*/false);
  if (function_.role == Role::kConstructor) {
    constructed_ = Intrinsic(intrinsics::NewInstance, {}, function_.owner).Borrowed();
    SetVariable(syntax.parameters[0].name, *constructed_);
  } else if (function_.role != Role::kFunction) {
    emit_.Emit({Op::kTakeTurn, slots_[0]});
  }
  if (function_.no_grad) SetGradEnabled(Constant(false));
  CompileBlock(syntax.body);
  if (scope_.reachable) {
    if (!constructed_ && function_.result != nullptr && !IsSubtype(types_.none, function_.result)) {
      Refuse("`%s` must return %s, but may reach its end without a `return`", function_.name,
             function_.result->name);
    }
    CompileReturn({.at = syntax.at});
  }
  // A jump that is never taken may still name the end.
  emit_.Emit({Op::kReturn, emit_.NewRegister()});
  if (function_.result == nullptr)
    function_.result = returned_ != nullptr ? returned_ : types_.none;
}

void FunctionCompiler::CompileEntryWithDefaults() {
  routine_.source = nullptr;
  DeclareParameters(/*with_defaults_as_none=*/true);
  Operands arguments;
  for (const Formal& formal : function_.parameters) {
    arguments.push_back(LoadVariable(formal.name));
    if (formal.computed_default == nullptr) continue;
    Label given;
    emit_.Jump(Op::kJumpUnless, given,
               emit_.Compute(Op::kIsNone, types_.boolean, arguments.back().slot).slot);
    emit_.Store(arguments.back().slot, DefaultOf(function_, formal, formal.type));
    emit_.Place(given);
  }
  emit_.Emit(
      {Op::kReturn,
       emit_.Call(Op::kCall, {.routine = function_.routine}, arguments, function_.result).slot});
}

size_t FunctionCompiler::NewVariable(const std::string& name) {
  if (slots_.size() == kMaxVariables)
    Refuse("a function may have at most %d variables", kMaxVariables);
  slots_.push_back(emit_.NewRegister());
  scope_.variables.resize(slots_.size());
  return names_[name] = slots_.size() - 1;
}

Variable* FunctionCompiler::FindVariable(const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end()) return nullptr;
  scope_.variables.resize(slots_.size());
  return &scope_.variables[found->second];
}

Operand FunctionCompiler::LoadVariable(const std::string& name) {
  const Variable& variable = *FindVariable(name);
  if (variable.rival != nullptr) {
    Refuse("`%s` is %s on one path to here and %s on another", name, variable.declared->name,
           variable.rival->name);
  }
  if (variable.type == nullptr) Refuse("`%s` is not given a value on every path to here", name);
  return {.slot = slots_[names_.at(name)], .type = variable.type, .at = emit_.at};
}

void FunctionCompiler::SetVariable(const std::string& name, Operand value, TypeRef annotation) {
  if (annotation != nullptr) {
    value = Convert(value, annotation, "`" + name + "`");
    value.type = annotation;
  }
  if (FindVariable(name) == nullptr) NewVariable(name);
  Variable variable = *FindVariable(name);
  if (variable.type == nullptr || variable.depth >= depth_ || name == "_") {
    variable = {value.type, value.type, depth_};
  } else {
    if (FitOf(value, variable.declared) == Fit::kNone) {
      Refuse("`%s` previously had type %s but is now being assigned a value of type %s%s", name,
             variable.declared->name, value.type->name,
             variable.declared == types_.none
                 ? absl::StrFormat("; declare it as `%s: %s = None`", name,
                                   types_.OptionalOf(value.type)->name)
                 : "");
    }
    value = Convert(value, variable.declared, "");
    variable.type = value.type;
  }
  *FindVariable(name) = variable;
  emit_.Store(slots_[names_.at(name)], value);
}

void FunctionCompiler::JumpTo(Junction& junction) {
  if (!scope_.reachable) return;
  emit_.Jump(Op::kJump, junction.label);
  junction.scope.Merge(scope_, types_);
  scope_.reachable = false;
}

void FunctionCompiler::Arrive(Junction& junction) {
  emit_.Place(junction.label);
  scope_.Merge(junction.scope, types_);
  for (Variable& variable : scope_.variables) variable.depth = std::min(variable.depth, depth_);
}

Operand FunctionCompiler::Intrinsic(Native native, const Operands& arguments, TypeRef result,
                                    Site site) {
  site.native = native;
  return emit_.Call(Op::kNative, std::move(site), arguments, result);
}

std::string FunctionCompiler::PathOf(const Expr& expr) {
  const Expr* root = &expr;
  while (root->kind == Expr::Kind::kAttribute) root = root->parts.data();
  if (root->kind != Expr::Kind::kName || names_.contains(root->text)) return "";
  const std::string& name = root->text;
  const bool is_defined = unit_.FindFunction(name) != nullptr || unit_.FindClass(name) != nullptr ||
                          unit_.FindConstant(name) != nullptr;
  return is_defined && !function_.in_library ? "" : unit_.PathOf(expr, function_.in_library);
}

Operand FunctionCompiler::CompileOutside(const Expr& expr, TypeRef hint) {
  auto own_names = std::exchange(names_, {});
  Operand value = Compile(expr, hint);
  names_ = std::move(own_names);
  value.at = emit_.at;
  return value;
}

}  // namespace weft::script
