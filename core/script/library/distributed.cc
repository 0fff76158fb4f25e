// Calls, futures, references, passes and optimizers.

#include "core/autograd/autograd.h"
#include "core/function/binder.h"
#include "core/rref/protocol.h"
#include "core/script/library/intrinsics.h"
#include "core/script/library/library.h"
#include "core/script/runtime/boundary.h"
#include "core/script/runtime/task.h"
#include "core/worker/option_table.h"
#include "core/worker/plumbing.h"

namespace weft::script {
namespace {

using Kind = Value::Kind;

struct OptimizerObject final : Object {
  static constexpr std::string_view kClassName = intrinsics::kOptimizerClass;
  std::string_view class_name() const override { return kClassName; }

  explicit OptimizerObject(Optimizer optimizer) : optimizer(std::move(optimizer)) {}

  std::mutex mutex;
  Optimizer optimizer;
};

struct DistOptimizerObject final : Object {
  static constexpr std::string_view kClassName = intrinsics::kDistOptimizerClass;
  std::string_view class_name() const override { return kClassName; }

  explicit DistOptimizerObject(DistOptimizer optimizer) : optimizer(std::move(optimizer)) {}

  const DistOptimizer optimizer;
};

// A future of `result(source)` once `source` has succeeded. That must not block.
template <class T, class F>
Future<Value> After(const Future<T>& source, F result) {
  const Promise<Value> promise(source.state()->executor());
  promise.OnCancel([source] { source.Cancel(); });
  source.OnReady([promise, result = std::move(result)](const Future<T>& done) {
    try {
      ThrowIfError(done.status());
      promise.Set(result(done.value()));
    } catch (...) {
      promise.Fail(CurrentExceptionStatus());
    }
  });
  return promise.future();
}

Future<Value> WhenDone(const Future<Done>& done, Value result = {}) {
  return After(done, [result = std::move(result)](Done) { return result; });
}

// Returns `use(caller)`, with a timeout in seconds. None and -1 leave the worker's default.
template <class F>
auto WithTimeout(NativeCall& c, const Value& seconds, F use) {
  if (seconds.is_none() || seconds.ToFloat() == -1) return use(c.task.caller());
  return use(c.task.caller().WithTimeout(DurationOfSeconds(seconds.ToFloat())));
}

// From those of the call that start at `first`, which are in the order of the site's schema.
Arguments BoundArguments(NativeCall& c, size_t first) {
  const Schema* schema = c.site.schema;
  Arguments arguments;
  for (size_t i = 0; first + i < c.size(); ++i) {
    if (schema != nullptr && i >= schema->positional_count() && i < schema->parameters().size()) {
      arguments.keywords.emplace_back(schema->parameters()[i].name, Export(c[first + i]));
    } else {
      arguments.positional.push_back(Export(c[first + i]));
    }
  }
  return arguments;
}

// Of one of the three kinds of remote call. Every mistake in binding them shows before it is sent.
Arguments RemoteArguments(NativeCall& c) {
  constexpr size_t kKeywords = 2;
  if (c[kKeywords].is_none()) return BoundArguments(c, kKeywords + 1);
  Arguments arguments;
  for (const Value& value : c.From(kKeywords + 1)) arguments.positional.push_back(Export(value));
  for (const auto& [name, value] : As<Dict>(c[kKeywords]).Copy())
    arguments.keywords.emplace_back(name.ToString(), Export(value));
  if (c.site.schema != nullptr) {
    Arguments trial = arguments;
    ThrowIfError(Bind(*c.site.schema, trial));
  }
  return arguments;
}

Value Send(NativeCall& c, bool awaited) {
  return WithTimeout(c, c[1], [&](const Caller& caller) {
    return caller.Send(c[0], c.site.name, RemoteArguments(c), awaited);
  });
}

// For a host's value. A tuple may hold a list.
bool IsCopiedOnImport(const Value& value) {
  return value.kind() == Kind::kList || value.kind() == Kind::kDict ||
         (value.kind() == Kind::kTuple && !value.items().empty());
}

bool MayChange(TypeRef type) {
  using enum Type::Kind;
  return std::ranges::any_of(std::array{kList, kDict, kClass, kAny},
                             [&](Type::Kind kind) { return type->Mentions(kind); });
}

Value Fetch(NativeCall& c, const Value& timeout) {
  const RRef rref(c[0]);
  if (rref.is_owner()) {
    if (Ref<rpc::LiveValue> live = rref.reference().owned->stand_in())
      return Future<Value>::Ready(std::move(live));
  }
  Future<Value> fetched = WithTimeout(
      c, timeout, [&](const Caller& caller) { return caller.Fetch(rref, /*awaited=*/true); });
  if (!rref.is_owner()) return fetched;
  if (fetched.ready() && (!fetched.status().ok() || !IsCopiedOnImport(fetched.value())))
    return fetched;
  // From now on the owner keeps the script's list, dict or object, so that changes to it persist.
  return After(
      fetched,
      [rref, type = c.site.type, types = c.task.program().types](const Value& value) -> Value {
        if (!IsCopiedOnImport(value) || !MayChange(type)) return value;
        return rref.reference().owned->StandIn(MakeRef<Kept>(Import(value, type, types)));
      });
}

Value LocalValue(NativeCall& c) {
  if (const RRef rref(c[0]); !rref.is_owner()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "Can't call RRef.local_value() on a non-owner RRef: the value is on worker "
                  "\"%s\"; use to_here()",
                  rref.owner().name));
  }
  return Fetch(c, {});
}

Value Share(NativeCall& c) {
  const TypeRef type = c.site.type;
  // Through an Any, RRefs can hold each other to any depth, which only a Kept frees safely.
  const bool may_nest = type->Mentions(Type::Kind::kAny) && c[0].kind() > Kind::kTensor &&
                        Cast<Instance>(c[0]) == nullptr;
  const RRef rref = c.task.caller().Share(may_nest ? Value() : Export(c[0]));
  if (may_nest || type->Mentions(Type::Kind::kList) || type->Mentions(Type::Kind::kDict)) {
    rref.reference().owned->StandIn(MakeRef<Kept>(c[0]));
  }
  return rref.AsValue();
}

Caller InPass(NativeCall& c, size_t index) { return c.task.caller().InPass(c[index].ToInt()); }

Value GetGradients(NativeCall& c) {
  const Caller pass = InPass(c, 0);
  Value::Entries gradients;
  for (const Tensor& leaf : pass.LeavesWithGradients())
    gradients.emplace_back(leaf, pass.Gradient(leaf));
  return Dict::Of(std::move(gradients));
}

// torch.optim gives some options in pairs.
OptimizerSpec SpecOf(NativeCall& c) {
  static const std::map<std::string, std::pair<std::string, std::string>> kPairs = {
      {"betas", {"beta1", "beta2"}},
      {"etas", {"eta_minus", "eta_plus"}},
      {"step_sizes", {"min_step", "max_step"}}};
  OptimizerSpec spec{c[0].ToString()};
  for (const auto& [name, value] : As<Dict>(c[2]).Copy()) {
    const auto pair = kPairs.find(name.ToString());
    if (pair == kPairs.end()) {
      spec.options[name.ToString()] = FloatOf(value);
    } else {
      std::tie(spec.options[pair->second.first], spec.options[pair->second.second]) =
          Export(value).As<std::tuple<double, double>>();
    }
  }
  return spec;
}

template <class F>
Value WithOptimizer(NativeCall& c, F use) {
  OptimizerObject& object = As<OptimizerObject>(c[0]);
  const std::lock_guard lock(object.mutex);
  use(object.optimizer);
  return {};
}

const DistOptimizer& DistOptimizerOf(NativeCall& c) {
  return As<DistOptimizerObject>(c[0]).optimizer;
}

}  // namespace

NativeTable DistributedNatives() {
  using C = NativeCall&;
  constexpr bool kWaits = true;
  const std::string rpc = "torch.distributed.rpc.";
  const std::string autograd = "torch.distributed.autograd.";
  return {
      {"torch.jit.wait(future: Future[T]) -> T", [](C c) { return c[0]; }, kWaits, "aten::wait"},
      {"Future.wait(self: Future[T]) -> T", [](C c) { return c[0]; }, kWaits, "aten::wait"},
      {"Future.done(self: Future[T]) -> bool",
       [](C c) -> Value { return c[0].ToFuture().ready(); }},

      {rpc + "RRef(value: T) -> RRef[T]", Share},
      {"RRef.to_here(self: RRef[T], timeout: Optional[float] = None) -> T",
       [](C c) { return Fetch(c, c[1]); }, kWaits, "aten::to_here"},
      {"RRef.local_value(self: RRef[T]) -> T", LocalValue, kWaits, "aten::local_value"},
      {"RRef.is_owner(self: RRef[T]) -> bool", [](C c) -> Value { return RRef(c[0]).is_owner(); },
       !kWaits, "aten::is_owner"},
      {"RRef.owner(self: RRef[T]) -> WorkerInfo", [](C c) { return ToValue(RRef(c[0]).owner()); },
       !kWaits, "aten::owner"},
      {"RRef.owner_name(self: RRef[T]) -> str",
       [](C c) -> Value { return RRef(c[0]).owner().name; }, !kWaits, "aten::owner_name"},
      {"RRef.confirmed_by_owner(self: RRef[T]) -> bool",
       [](C c) -> Value { return RRef(c[0]).confirmed_by_owner(); }, !kWaits,
       "aten::confirmed_by_owner"},
      {rpc + "get_worker_info(worker_name: Union[str, int, None] = None) -> WorkerInfo",
       [](C c) {
         return ToValue(c[0].is_none() ? c.task.caller().info() : c.task.caller().InfoOf(c[0]));
       }},
      {rpc + "get_worker_infos() -> List[WorkerInfo]",
       [](C c) { return c.Imported(ToValue(c.task.caller().members())); }},

      {autograd +
           "backward(context_id: int, roots: List[Tensor], retain_graph: bool = False) -> None",
       [](C c) -> Value {
         return WhenDone(
             InPass(c, 0).BackwardAsync(Export(c[1]).As<std::vector<Tensor>>(), c[2].ToBool()));
       },
       kWaits, "aten::dist_backward"},
      {autograd + "get_gradients(context_id: int) -> Dict[Tensor, Tensor]", GetGradients, !kWaits,
       "aten::get_gradients"},

      {"DistributedOptimizer.step(self: DistributedOptimizer, context_id: int) -> None",
       [](C c) -> Value { return WhenDone(DistOptimizerOf(c).StepAsync(InPass(c, 1))); }, kWaits},
      {"DistributedOptimizer.clip_grad_norm(self: DistributedOptimizer, context_id: int, max_norm: "
       "float) -> float",
       [](C c) -> Value {
         return DistOptimizerOf(c).ClipGradNormAsync(InPass(c, 1), c[2].ToFloat());
       },
       kWaits},
      {"DistributedOptimizer.set_lr(self: DistributedOptimizer, lr: float) -> None",
       [](C c) { return DistOptimizerOf(c).SetLearningRate(c[1].ToFloat()), Value(); }},
      {"Optimizer.step(self: Optimizer) -> None",
       [](C c) {
         return WithOptimizer(c, [](Optimizer& optimizer) {
           std::vector<Tensor> gradients;
           std::ranges::transform(optimizer.parameters(), std::back_inserter(gradients), Gradient);
           optimizer.Step(gradients);
         });
       }},
      {"Optimizer.zero_grad(self: Optimizer) -> None",
       [](C c) {
         return WithOptimizer(c, [](Optimizer& optimizer) {
           std::ranges::for_each(optimizer.parameters(), ClearGradient);
         });
       }},
      {"Optimizer.set_lr(self: Optimizer, lr: float) -> None",
       [](C c) {
         return WithOptimizer(
             c, [&](Optimizer& optimizer) { optimizer.SetLearningRate(c[1].ToFloat()); });
       }},
  };
}

namespace intrinsics {

Value Fork(NativeCall& call) { return call.task.Fork(*call.site.routine, call.From(0)); }

Value ReadyFuture(NativeCall& call) { return Future<Value>::Ready(MakeRef<Kept>(call[0])); }

Value CallHost(NativeCall& call) {
  Arguments arguments = BoundArguments(call, 0);
  call.task.GiveUpTurns();
  Value result = Plumbing::RunHere(call.task.caller(), call.site.name, std::move(arguments));
  return result.kind() == Kind::kFuture ? result : Future<Value>::Ready(std::move(result));
}

Value RpcSync(NativeCall& call) { return Send(call, /*awaited=*/true); }

Value RpcAsync(NativeCall& call) { return Send(call, /*awaited=*/false); }

Value Remote(NativeCall& call) {
  return WithTimeout(call, call[1], [&](const Caller& caller) {
    return caller.Remote(call[0], call.site.name, RemoteArguments(call)).AsValue();
  });
}

Value BeginPass(NativeCall& call) { return call.task.BeginPass(); }

Value EndPass(NativeCall& call) {
  call.task.EndPass();
  return {};
}

Value NewOptimizer(NativeCall& call) {
  return MakeRef<OptimizerObject>(
      Optimizer(SpecOf(call), Export(call[1]).As<std::vector<Tensor>>()));
}

Value NewDistOptimizer(NativeCall& call) {
  const DistOptimizer optimizer = DistOptimizer::CreateAsync(
      call.task.caller(), SpecOf(call), Export(call[1]).As<std::vector<RRef>>());
  return WhenDone(optimizer.Created(), MakeRef<DistOptimizerObject>(optimizer));
}

}  // namespace intrinsics
}  // namespace weft::script
