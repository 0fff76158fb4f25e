#include "core/ops/builtin.h"

#include <string>
#include <vector>

#include "core/base/error.h"
#include "core/base/span.h"
#include "core/ops/invoke.h"
#include "core/ops/selection.h"

// The list is generated, and holds a WEFT_BUILTIN(id) for each WEFT_OP. That of a selective build
// has WEFT_LEFT_OUT(full name) in place of most.
#ifndef WEFT_BUILTIN_LIST
#define WEFT_BUILTIN_LIST "core/ops/builtin_list.inc"
#endif

namespace weft {

namespace ops::definitions {
#define WEFT_BUILTIN(id) Function Define_##id();
#define WEFT_LEFT_OUT(name)
#include WEFT_BUILTIN_LIST
#undef WEFT_BUILTIN
#undef WEFT_LEFT_OUT
}  // namespace ops::definitions

namespace {

struct Listed {
  Function (*define)();
  const char* left_out;
};

#define WEFT_BUILTIN(id) {ops::definitions::Define_##id, nullptr},
#define WEFT_LEFT_OUT(name) {nullptr, name},
constexpr Listed kList[] = {
#include WEFT_BUILTIN_LIST
};
#undef WEFT_BUILTIN
#undef WEFT_LEFT_OUT

[[gnu::cold, maybe_unused]] void BeginSpan(profile::Span& span, std::string_view name,
                                           absl::Span<const Value> arguments) {
  if (!span.Begin(profile::Kind::kOperator, name)) return;
  for (const Value& argument : arguments) {
    if (argument.kind() != Value::Kind::kTensor) continue;
    const ShapeView shape = argument.ToTensor().shape();
    span.AddShape(shape.data(), shape.size());
  }
}

// Scripts and models call a body directly, so the tracer and profiles have to listen inside it.
Function Observed(Function op) {
  if constexpr (ops::selected::kTracer) {
    op.body = [body = std::move(op.body), name = op.schema.full_name()](
                  CallContext& context, absl::Span<Value> arguments) {
      ops::NoteOperator(name);
      profile::Span span;
      if (profile::MayRecord()) BeginSpan(span, name, arguments);
      return body(context, arguments);
    };
  }
  return op;
}

struct Builtins {
  Builtins() {
    for (const auto& [define, left_out] : kList) {
      if (define == nullptr) {
        registry.LeaveOut(left_out, AbsentOperator(left_out));
      } else {
        in_order.push_back(&registry.Add(Observed(define())));
      }
    }
  }

  Registry registry;
  std::vector<const Function*> in_order;
};

const Builtins& TheBuiltins() {
  static const Builtins* const kBuiltins = new Builtins;
  return *kBuiltins;
}

}  // namespace

const Registry& BuiltinOperators() { return TheBuiltins().registry; }

absl::Span<const Function* const> BuiltinOperatorsInOrder() { return TheBuiltins().in_order; }

Value InvokeOperator(std::string_view name, Arguments arguments) {
  CallContext context;
  return ValueOrThrow(BuiltinOperators().Call(name, context, std::move(arguments)));
}

absl::Status AbsentOperator(std::string_view full_name) {
  for (const Listed& listed : kList) {
    if (listed.left_out != nullptr && listed.left_out == full_name) {
      return usage::LeftOut(usage::Kind::kOperator, full_name);
    }
  }
  return Failure(Code::kUnimplemented,
                 "Tensorweft does not have the operator %s; export the model after "
                 "run_decompositions(), or add the operator as docs/contributing.md describes",
                 full_name);
}

}  // namespace weft
