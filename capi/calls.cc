#include <optional>

#include "capi/boundary.h"
#include "capi/context.h"
#include "capi/local_functions.h"
#include "core/base/parallel.h"
#include "core/worker/plumbing.h"

namespace weft::capi {
namespace {

// The context and the arguments of a call, with the context's setting in force.
struct Prepared {
  Prepared(weft_context handle, const weft_value* handles, size_t count, weft_value keywords)
      : context(FindContext(handle)), in_force(context->setting) {
    for (const weft_value argument : SpanOf(handles, count, "handles")) {
      arguments.positional.push_back(ValueOf(argument));
    }
    if (keywords != 0) {
      const Value dict = ValueOf(keywords);
      for (const auto& [name, value] : dict.entries()) {
        arguments.keywords.emplace_back(name.ToString(), value);
      }
    }
  }

  const Caller& caller() const { return context->setting.caller(); }

  const Ref<ContextResource> context;
  const SettingScope in_force;
  Arguments arguments;
};

Duration Patience(int64_t nanoseconds) {
  return nanoseconds < 0 ? kNoLimit : Duration(nanoseconds);
}

// The outcome, or the future itself if it has none in time.
Value Await(const Future<Value>& future, Duration patience) {
  if (patience > Duration::zero() ? !future.ReadyWithin(patience) : !future.ready()) return future;
  ThrowIfError(future.status());
  return future.value();
}

}  // namespace

extern "C" {

WEFT_API weft_error weft_invoke(weft_context context, const char* function, size_t function_size,
                                const weft_value* handles, size_t count, weft_value keywords,
                                int64_t patience_ns, weft_value* out) {
  return ProduceValue(out, [&] {
    const std::string_view name = TextOf(function, function_size, "function");
    Prepared call(MayPrecedeStart(name) ? 0 : context, handles, count, keywords);
    const std::optional<Caller>& worker = call.context->setting.worker;
    const ThreadBudget::Scope budget(worker ? worker->thread_budget() : ThreadBudget::OfProcess());
    const ParameterScope parameters = worker ? worker->UseParameters() : ParameterScope();
    const profile::Scope recording(worker ? Plumbing::RecorderOf(*worker) : nullptr);
    Invocation invocation(context, call.context->setting, Patience(patience_ns));
    CallContext call_context{.host = &invocation};
    const Value result =
        ValueOrThrow(LocalFunctions().Call(name, call_context, std::move(call.arguments)));
    return result.kind() == Value::Kind::kFuture ? Await(result.ToFuture(), invocation.patience)
                                                 : result;
  });
}

WEFT_API weft_error weft_call(weft_context context, weft_value target, const char* function,
                              size_t function_size, const weft_value* handles, size_t count,
                              weft_value keywords, int64_t patience_ns, weft_value* out) {
  return ProduceValue(out, [&] {
    Prepared call(context, handles, count, keywords);
    return Await(call.caller().Send(ValueOf(target), TextOf(function, function_size, "function"),
                                    std::move(call.arguments), /*awaited=*/patience_ns != 0),
                 Patience(patience_ns));
  });
}

WEFT_API weft_error weft_remote(weft_context context, weft_value target, const char* function,
                                size_t function_size, const weft_value* handles, size_t count,
                                weft_value keywords, weft_value* out) {
  return ProduceValue(out, [&] {
    Prepared call(context, handles, count, keywords);
    return ToValue(call.caller().Remote(
        ValueOf(target), TextOf(function, function_size, "function"), std::move(call.arguments)));
  });
}

WEFT_API weft_error weft_call_when_sent(weft_context context, weft_value result, weft_value* out) {
  return ProduceValue(out, [&] {
    const Ref<ContextResource> found = FindContext(context);
    const std::optional<Caller>& worker = found->setting.worker;
    const Value call = ValueOf(result);
    return worker ? Value(worker->WhenSent(call)) : Value();
  });
}

WEFT_API weft_error weft_future_wait(weft_value future, int64_t patience_ns, weft_value* out) {
  return ProduceValue(out,
                      [&] { return Await(ValueOf(future).ToFuture(), Patience(patience_ns)); });
}

WEFT_API weft_error weft_future_cancel(weft_value future) {
  return Guard([&] { ValueOf(future).ToFuture().Cancel(); });
}

}  // extern "C"
}  // namespace weft::capi
