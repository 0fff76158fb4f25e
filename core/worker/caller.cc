#include "core/worker/caller.h"

#include "core/worker/options.h"
#include "core/worker/runtime.h"

namespace weft {

Target::Target(const Value& value) {
  if (value.kind() == Value::Kind::kString) {
    where_ = value.ToString();
  } else if (value.kind() == Value::Kind::kInt) {
    where_ = value.As<int>();
  } else if (RRef::IsIn(value)) {
    where_ = RRef(value);
  } else {
    ThrowWrongType("a worker's name or rank, or an RRef", value);
  }
}

Runtime& Caller::runtime() const {
  if (!runtime_) Throw(absl::FailedPreconditionError("the worker has not been started"));
  return *runtime_;
}

Duration Caller::timeout() const {
  return timeout_ ? *timeout_ : runtime().agent->default_timeout();
}

Caller Caller::WithTimeout(Duration timeout) const {
  Caller copy = *this;
  copy.timeout_ = CheckedTimeout(timeout);
  return copy;
}

int Caller::RankOf(const Target& target) const {
  const rpc::Membership& group = runtime().agent->group();
  if (const auto* name = std::get_if<std::string_view>(&target.where_)) {
    return ValueOrThrow(group.RankOf(*name));
  }
  const int* rank = std::get_if<int>(&target.where_);
  return ValueOrThrow(
      group.RankOf(rank != nullptr ? *rank : std::get<RRef>(target.where_).owner().rank));
}

Promise<Value> Caller::NewPromise() const { return runtime().agent->NewPromise(); }

std::function<Value(Arguments)> Caller::FindFunction(const std::string& name) const {
  if (!runtime().agent->HoldFunctions()->Contains(name)) return nullptr;
  return [runtime = runtime_, name](Arguments arguments) {
    rpc::Agent& agent = *runtime->agent;
    const std::shared_ptr<const Registry> held = agent.HoldFunctions();
    CallContext context{.host = runtime.get()};
    Value result = ValueOrThrow(agent.Invoke(name, context, std::move(arguments)));
    return result.kind() == Value::Kind::kFuture ? runtime->AwaitAnswer(result.ToFuture()) : result;
  };
}

ThreadBudget& Caller::thread_budget() const { return runtime().agent->thread_budget(); }

bool Caller::running() const { return runtime_ && !runtime_->agent->stopped(); }

WorkerInfo Caller::info() const { return InfoOf(runtime().agent->group().own_rank()); }

WorkerInfo Caller::InfoOf(const Target& target) const {
  return runtime().agent->group().info(RankOf(target));
}

std::vector<WorkerInfo> Caller::members() const {
  const rpc::Membership& group = runtime().agent->group();
  std::vector<WorkerInfo> members;
  members.reserve(group.size());
  for (int rank = 0; rank < group.size(); ++rank) members.push_back(group.info(rank));
  return members;
}

std::string Caller::TransportTo(const Target& target) const {
  return runtime().agent->TransportTo(RankOf(target));
}

WorkerStats Caller::stats() const {
  const Runtime& running = runtime();
  return {.pending_calls = running.agent->pending_calls(),
          .owned_rrefs = running.rrefs->owned_values(),
          .forks = running.rrefs->forks(),
          .passes = running.passes.size()};
}

rpc::CallOptions Caller::Options(bool awaited) const {
  return {.timeout = timeout(),
          .scope = pass_ != 0 ? runtime().passes.Find(pass_) : nullptr,
          .pace = awaited ? rpc::Pace::kNow : rpc::Pace::kWithOthers};
}

Future<Value> Caller::Send(const Target& target, std::string_view function, Arguments&& arguments,
                           bool awaited) const {
  if (const auto* rref = std::get_if<RRef>(&target.where_)) {
    return runtime().rrefs->CallMethod(*rref, function, std::move(arguments), Options(awaited));
  }
  return runtime().agent->Call({.callee = RankOf(target),
                                .function = function,
                                .arguments = std::move(arguments),
                                .options = Options(awaited)});
}

RRef Caller::Create(const Target& target, std::string_view function, Arguments&& arguments) const {
  rref::Protocol& rrefs = *runtime().rrefs;
  if (const auto* rref = std::get_if<RRef>(&target.where_)) {
    return rrefs.CreateByMethod(*rref, function, std::move(arguments), Options(false));
  }
  return rrefs.Create(RankOf(target), function, std::move(arguments), Options(false));
}

Future<Value> Caller::Fetch(const RRef& rref, bool awaited) const {
  return runtime().rrefs->Fetch(rref, Options(awaited));
}

RRef Caller::Wrap(Value value) const { return runtime().rrefs->Wrap(std::move(value)); }

Context::Context(const CallContext& context) : caller_(context.caller) {
  runtime_ = static_cast<Runtime*>(context.host)->shared_from_this();
  if (caller_ < 0) caller_ = runtime_->agent->group().own_rank();
  if (context.scope) pass_ = dist::PassState::Of(context).id();
}

}  // namespace weft
