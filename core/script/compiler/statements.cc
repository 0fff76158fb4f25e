// Blocks, branches, and the ways to leave them.

#include "core/script/compiler/function_compiler.h"

namespace weft::script {

void FunctionCompiler::CompileBlock(const Block& block) {
  for (const Statement& statement : block) {
    if (!scope_.reachable) return;
    const Visit visit(*this, statement.at);
    const size_t temporaries = emit_.MarkTemporaries();
    AtPlace(*function_.source, statement.at, [&] { CompileStatement(statement); });
    emit_.ReleaseTemporaries(temporaries);
  }
}

void FunctionCompiler::CompileNestedBlock(const Block& block) {
  ++depth_;
  CompileBlock(block);
  --depth_;
}

void FunctionCompiler::CompileStatement(const Statement& statement) {
  using Of = Statement::Kind;
  switch (statement.kind) {
    case Of::kPass:
      return;
    case Of::kExpression:
      if (statement.parts[0].kind == Expr::Kind::kEllipsis) return;
      // Or a tensor or an RRef would live on in the register.
      if (const Operand value = Compile(statement.parts[0]);
          value.is_temporary && value.type != types_.none)
        emit_.Emit({Op::kClear, value.slot});
      return;
    case Of::kAssign:
      return CompileAssignment(statement);
    case Of::kAnnotated:
      return CompileAnnotated(statement);
    case Of::kAugmented:
      return CompileAugmented(statement);
    case Of::kIf:
      return CompileIf(statement);
    case Of::kWhile:
      return CompileWhile(statement);
    case Of::kFor:
      return CompileFor(statement);
    case Of::kWith:
      return CompileWith(statement);
    case Of::kBreak:
    case Of::kContinue:
      return CompileLoopExit(statement.kind == Of::kBreak);
    case Of::kReturn:
      return CompileReturn(statement.parts[0]);
    case Of::kRaise:
      return CompileRaise(statement.parts[0]);
    case Of::kAssert:
      return CompileAssert(statement);
    case Of::kDelete:
      for (const Expr& target : statement.parts) CompileDelete(target);
  }
}

void FunctionCompiler::CompileIf(const Statement& statement) {
  Junction end;
  bool has_choice = false;
  for (size_t i = 0; i < statement.blocks.size() && scope_.reachable; ++i) {
    Junction otherwise;
    if (i < statement.parts.size()) JumpIf(false, statement.parts[i], otherwise);
    // The only branch that can be taken may give a variable any type, like straight code.
    has_choice |= scope_.reachable && otherwise.scope.reachable;
    if (has_choice) {
      CompileNestedBlock(statement.blocks[i]);
    } else {
      CompileBlock(statement.blocks[i]);
    }
    if (i + 1 < statement.blocks.size()) JumpTo(end);
    Arrive(otherwise);
  }
  Arrive(end);
}

void FunctionCompiler::CompileReturn(const Expr& value) {
  if (constructed_ && !value.is_none()) Refuse("__init__ cannot return a value");
  Operand result = constructed_
                       ? *constructed_
                       : Compile(value, function_.result != nullptr ? function_.result : returned_);
  if (function_.result != nullptr) {
    result = Convert(result, function_.result, "the result");
  } else if (returned_ == nullptr) {
    returned_ = result.type;
  } else if (const TypeRef both = types_.Unify(returned_, result.type)) {
    returned_ = both;
  } else {
    Refuse("an earlier `return` gives %s, but this one gives %s", returned_->name,
           result.type->name);
  }
  RunCleanups(0);
  emit_.Emit({Op::kReturn, result.slot});
  scope_.reachable = false;
}

void FunctionCompiler::CompileRaise(const Expr& exception) {
  const bool is_call = exception.kind == Expr::Kind::kCall;
  const Expr& name = is_call ? exception.parts[0] : exception;
  if (PathOf(name).empty())
    Refuse("only an exception can be raised, as in `raise ValueError(\"...\")`");
  if (!is_call || exception.parts.size() == 1) return Raise(name.text, nullptr);
  if (exception.parts.size() == 2) return Raise(name.text, &exception.parts[1]);
  const Expr all{.kind = Expr::Kind::kTuple,
                 .at = exception.at,
                 .parts = {exception.parts.begin() + 1, exception.parts.end()}};
  Raise(name.text, &all);
}

void FunctionCompiler::CompileAssert(const Statement& statement) {
  Junction holds;
  JumpIf(true, statement.parts[0], holds);
  if (scope_.reachable)
    Raise("AssertionError", statement.parts.size() > 1 ? &statement.parts[1] : nullptr);
  Arrive(holds);
}

void FunctionCompiler::Raise(const std::string& name, const Expr* message) {
  const Operand text =
      message == nullptr ? Constant(name)
                         : CallBuiltin("str.format", {Constant(name + ": {}"), Compile(*message)});
  Intrinsic(intrinsics::Raise, {text}, types_.none);
  scope_.reachable = false;
}

void FunctionCompiler::CompileWith(const Statement& statement) {
  const Operand entered = EnterContext(statement.parts[0]);
  if (statement.parts.size() > 1) Assign(statement.parts[1], entered);
  CompileBlock(statement.blocks[0]);
  if (scope_.reachable) RunCleanups(cleanups_.size() - 1);
  cleanups_.pop_back();
}

// Adds one cleanup, and gives what `as` names.
Operand FunctionCompiler::EnterContext(const Expr& context) {
  const Visit visit(*this, context.at);
  const std::string path = context.kind == Expr::Kind::kCall ? PathOf(context.parts[0]) : "";
  if (path == "torch.no_grad" || path == "torch.inference_mode" || path == "torch.enable_grad") {
    BindSyntax(context, {}, 0);
    SetGradEnabled(Constant(path == "torch.enable_grad"));
    return Constant({});
  }
  if (path == "torch.set_grad_enabled") {
    SetGradEnabled(
        Convert(Compile(*BindSyntax(context, {"mode"}, 1)[0]), types_.boolean, "the mode"));
    return Constant({});
  }
  if (path == "torch.distributed.autograd.context") {
    BindSyntax(context, {}, 0);
    Operand id = Intrinsic(intrinsics::BeginPass, {}, types_.integer);
    emit_.Emit({Op::kRescope});
    cleanups_.emplace_back([this] {
      Intrinsic(intrinsics::EndPass, {}, types_.none);
      emit_.Emit({Op::kRescope});
    });
    return id;
  }
  const Operand manager = emit_.Snapshot(Compile(context)).Borrowed();
  std::optional<Operand> entered = TryMethod("__enter__", {manager});
  if (!entered || unit_.FindFunction(manager.type->name + ".__exit__") == nullptr) {
    Refuse("`with` needs an object with __enter__ and __exit__, not %s", manager.type->name);
  }
  cleanups_.emplace_back([this, manager] {
    TryMethod("__exit__", {manager, Constant({}), Constant({}), Constant({})});
  });
  return *entered;
}

void FunctionCompiler::SetGradEnabled(const Operand& enabled) {
  const Operand before =
      Intrinsic(intrinsics::SetGradEnabled, {enabled}, types_.boolean).Borrowed();
  cleanups_.emplace_back(
      [this, before] { Intrinsic(intrinsics::SetGradEnabled, {before}, types_.boolean); });
}

void FunctionCompiler::RunCleanups(size_t down_to) {
  for (size_t i = cleanups_.size(); i > down_to; --i) cleanups_[i - 1]();
}

}  // namespace weft::script
