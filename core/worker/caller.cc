#include "core/worker/caller.h"

#include "core/worker/options.h"
#include "core/worker/resolution.h"
#include "core/worker/runtime.h"

namespace weft {

Target::Target(const Value& value) {
  if (value.kind() == Value::Kind::kString) {
    where_ = value.ToString();
  } else if (value.kind() == Value::Kind::kInt) {
    where_ = value.As<int>();
  } else if (RRef::IsIn(value)) {
    where_ = RRef(value);
  } else if (value.kind() == Value::Kind::kTuple && value.items().size() == 2) {
    where_ = value.items()[0].ToString();
  } else {
    ThrowWrongType("a worker's name, rank or info, or an RRef", value);
  }
}

Runtime& Caller::runtime() const {
  if (!runtime_) Throw(absl::FailedPreconditionError("the worker has not been started"));
  return *runtime_;
}

rpc::ServedCall* Caller::served() const { return static_cast<rpc::ServedCall*>(served_.get()); }

Caller Caller::WithTimeout(Duration timeout) const {
  Caller copy = *this;
  copy.timeout_ = CheckedTimeout(timeout);
  return copy;
}

Caller Caller::WithDeviceMap(DeviceMap map) const {
  const rpc::PeerRef self = runtime().agent->group().self();
  for (const auto& [from, to] : map.pairs()) {
    if (const std::string refusal = self->member.devices.Refusal(from); !refusal.empty()) {
      Throw(InvalidArgument("worker \"%s\" cannot map %s: %s", self->name(), from.name(), refusal));
    }
  }
  Caller copy = *this;
  copy.device_map_ = std::make_shared<DeviceMap>(std::move(map));
  return copy;
}

Caller Caller::Detached() const {
  Caller copy = *this;
  copy.detached_ = true;
  return copy;
}

void Caller::SetDefaultTimeout(Duration timeout) const {
  runtime().agent->set_default_timeout(CheckedTimeout(timeout));
}

Duration Caller::default_timeout() const {
  const Duration timeout = runtime().agent->default_timeout();
  return timeout == kNoLimit ? Duration::zero() : timeout;
}

rpc::PeerRef Caller::PeerOf(const Target& target) const {
  const rpc::Membership& group = runtime().agent->group();
  if (const auto* name = std::get_if<std::string_view>(&target.where_)) {
    // Clients may share a name, and a handler then means its own caller.
    if (served_ && served()->caller->is_client() && served()->caller->name() == *name) {
      return served()->caller;
    }
    return ValueOrThrow(group.Find(*name));
  }
  if (const int* rank = std::get_if<int>(&target.where_)) return ValueOrThrow(group.Find(*rank));
  return std::get<RRef>(target.where_).reference().owner;
}

ParameterScope Caller::UseParameters() const {
  if (Ref<dist::PassState> pass = pass_ != 0 ? runtime().passes.Find(pass_) : nullptr) {
    Snapshot* const snapshot = &pass->snapshot;
    return {std::move(pass), snapshot};
  }
  if (served_ && !served()->snapshot.closed()) return {served_, &served()->snapshot};
  return {};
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

Value Caller::RunHere(std::string_view function, Arguments arguments) const {
  rpc::Agent& agent = *runtime().agent;
  const std::shared_ptr<const Registry> held = agent.HoldFunctions();
  const profile::Scope recording(recorder());
  CallContext context{.host = runtime_.get(),
                      .call = detached_ ? nullptr : served_,
                      .scope = pass_ != 0 ? runtime().passes.Find(pass_) : nullptr};
  return ValueOrThrow(agent.Invoke(function, context, std::move(arguments)));
}

Clock& Caller::clock() const { return runtime().agent->clock(); }

ThreadBudget& Caller::thread_budget() const { return runtime().agent->thread_budget(); }

bool Caller::running() const { return runtime_ && !runtime_->agent->stopped(); }

WorkerInfo Caller::info() const { return runtime().agent->group().self()->info(); }

WorkerInfo Caller::InfoOf(const Target& target) const { return PeerOf(target)->info(); }

std::shared_ptr<Store> Caller::store() const {
  std::shared_ptr<Store> store = runtime().program_store.lock();
  if (!store) Throw(absl::FailedPreconditionError("the worker has shut down"));
  return store;
}

std::vector<WorkerInfo> Caller::members() const {
  std::vector<WorkerInfo> members;
  for (const rpc::PeerRef& peer : runtime().agent->group().members())
    members.push_back(peer->info());
  return members;
}

Future<Value> Caller::NextGroupEventAsync(int64_t after) const {
  Future<Value> event = runtime().announcer.NextEvent(after);
  if (!timeout_) return event;
  Future<Value> limited = runtime().agent->Within(*timeout_, event);
  limited.OnReady([event](const Future<Value>&) { event.Cancel(); });
  return limited;
}

std::string Caller::TransportTo(const Target& target) const {
  const std::shared_ptr<Link> link = runtime().agent->LinkTo(*PeerOf(target));
  return link ? link->transport() : "";
}

std::string Caller::ChannelTo(const Target& target) const {
  const std::shared_ptr<Link> link = runtime().agent->LinkTo(*PeerOf(target));
  return link ? link->channel() : "";
}

std::string Caller::DeviceChannelTo(const Target& target) const {
  const std::shared_ptr<Link> link = runtime().agent->LinkTo(*PeerOf(target));
  return link ? link->device_channel() : "";
}

std::vector<Device> Caller::devices() const { return runtime().agent->group().devices(); }

void Caller::InjectFaults(const Faults& faults) const { runtime().agent->faults().Set(faults); }

Faults Caller::faults() const { return runtime().agent->faults().settings(); }

WorkerStats Caller::stats() const {
  const Runtime& running = runtime();
  return {.pending_calls = running.agent->pending_calls(),
          .owned_rrefs = running.rrefs->owned_values(),
          .forks = running.rrefs->forks(),
          .passes = running.passes.size(),
          .collectives = running.collectives->open_rounds()};
}

Metrics Caller::metrics() const { return runtime().Measure(); }

std::vector<Holding> Caller::holdings(size_t limit) const {
  std::vector<Holding> holdings = runtime().agent->calls_in_flight();
  runtime().rrefs->List(holdings);
  runtime().passes.List(holdings);
  KeepOldest(holdings, limit);
  return holdings;
}

rpc::CallOptions Caller::Options(bool awaited) const {
  return {.timeout = timeout_ ? *timeout_ : runtime().agent->default_timeout(),
          .scope = pass_ != 0 ? runtime().passes.Find(pass_) : nullptr,
          .parent = Ref<rpc::Cancellation>(detached_ ? nullptr : served()),
          .pace = awaited ? rpc::Pace::kNow : rpc::Pace::kWithOthers,
          .device_map = device_map_,
          .nested = static_cast<bool>(served_),
          .recorder = Ref<profile::Recorder>(recorder())};
}

Future<Value> Caller::Send(const Target& target, std::string_view function, Arguments&& arguments,
                           bool awaited) const {
  const auto* rref = std::get_if<RRef>(&target.where_);
  Future<Value> reply =
      rref != nullptr
          ? runtime().rrefs->CallMethod(*rref, function, std::move(arguments), Options(awaited))
          : runtime().agent->Call({.callee = PeerOf(target),
                                   .function = function,
                                   .arguments = std::move(arguments),
                                   .options = Options(awaited)});
  if (!awaited) AwaitRoom(reply);
  return reply;
}

RRef Caller::Create(const Target& target, std::string_view function, Arguments&& arguments) const {
  rref::Protocol& rrefs = *runtime().rrefs;
  const auto* self = std::get_if<RRef>(&target.where_);
  RRef made = self != nullptr
                  ? rrefs.CreateByMethod(*self, function, std::move(arguments), Options(false))
                  : rrefs.Create(PeerOf(target), function, std::move(arguments), Options(false));
  AwaitRoom(made.reference().creation);
  return made;
}

Future<Value> Caller::Fetch(const RRef& rref, bool awaited) const {
  Future<Value> value = runtime().rrefs->Fetch(rref, Options(awaited));
  if (!awaited) AwaitRoom(value);
  return value;
}

void Caller::AwaitRoom(const Future<Value>& call) const {
  if (!runtime_->blocks_for_room) return;
  const Future<Value> sent = runtime_->agent->departures().Of(call);
  if (sent.valid()) sent.ReadyWithin(kNoLimit);
}

Future<Value> Caller::WhenSent(const Value& result) const {
  const rpc::Departures& departures = runtime().agent->departures();
  if (result.kind() == Value::Kind::kFuture) return departures.Of(result.ToFuture());
  return RRef::IsIn(result) ? departures.Of(RRef(result).reference().creation) : Future<Value>();
}

RRef Caller::Wrap(Value value) const { return runtime().rrefs->Wrap(std::move(value)); }

Future<Value> Caller::TypeOfAsync(const RRef& rref) const {
  return runtime().rrefs->TypeOf(rref, Options(/*awaited=*/true));
}

Future<Value> Caller::AllGatherAsync(Value value, const std::vector<std::string>& members) const {
  return RunCollective({.input = std::move(value)}, members);
}

Future<Value> Caller::RunCollective(collectives::Request request,
                                    const std::vector<std::string>& members) const {
  request.members.reserve(members.size());
  for (const std::string& name : members) request.members.push_back(PeerOf(name));
  request.options = Options(/*awaited=*/true);
  return runtime().collectives->Run(std::move(request));
}

Request::Request(const CallContext& context) {
  runtime_ = static_cast<Runtime*>(context.host)->shared_from_this();
  served_ = context.call;
  if (context.scope) pass_ = dist::PassState::Of(context).id();
}

WorkerInfo Request::caller() const { return served_ ? served()->caller->info() : info(); }

bool Request::cancelled() const {
  return !running() || (served_ && !served()->Check(runtime().agent->clock()).ok());
}

Future<Value> Request::WhenCancelled() const {
  if (served_) return runtime().agent->WhenUnwanted(*served());
  return Future<Value>::Failed(absl::AbortedError("a direct call cannot be cancelled"));
}

Duration Request::time_left() const {
  const TimePoint deadline = served_ ? served()->deadline() : kNever;
  if (deadline == kNever) return kNoLimit;
  return std::max(deadline - runtime().agent->clock().Now(), Duration::zero());
}

}  // namespace weft
