#include "capi/local_functions.h"

#include <map>
#include <mutex>
#include <tuple>

#include "core/autograd/autograd.h"
#include "core/model/safetensors.h"
#include "core/ops/builtin.h"
#include "core/store/store_server.h"

namespace weft::capi {
namespace {

using Member = std::tuple<std::string, int>;
using Table = std::map<std::string, Value>;

// A function's view of its Invocation.
class Here {
 public:
  explicit Here(const CallContext& context)
      : invocation_(*static_cast<Invocation*>(context.host)) {}

  const Setting& setting() const { return invocation_.setting; }
  const Caller& caller() const { return setting().caller(); }
  bool in_pass() const { return setting().worker && caller().pass_id(); }
  bool waits() const { return invocation_.patience > Duration::zero(); }
  Duration SpendPatience() const { return std::exchange(invocation_.patience, {}); }

 private:
  Invocation& invocation_;
};

class OptimizerObject final : public Object {
 public:
  static constexpr std::string_view kClassName = "Optimizer";
  std::string_view class_name() const override { return kClassName; }

  explicit OptimizerObject(Optimizer optimizer) : optimizer_(std::move(optimizer)) {}

  void Step() {
    const std::lock_guard lock(mutex_);
    optimizer_.Step();
  }

 private:
  std::mutex mutex_;
  Optimizer optimizer_;
};

struct DistOptimizerObject final : Object {
  static constexpr std::string_view kClassName = "DistOptimizer";
  std::string_view class_name() const override { return kClassName; }

  explicit DistOptimizerObject(DistOptimizer optimizer) : optimizer(std::move(optimizer)) {}

  const DistOptimizer optimizer;
};

struct StoreObject final : Object {
  static constexpr std::string_view kClassName = "StoreServer";
  std::string_view class_name() const override { return kClassName; }

  explicit StoreObject(std::unique_ptr<StoreServer> server) : server(std::move(server)) {}

  const std::unique_ptr<StoreServer> server;
};

// A future of the host's own, which it may cancel without harming `done`.
template <class T>
Future<Value> Giving(Value result, const Future<T>& done) {
  const Promise<Value> promise(done.state()->executor());
  done.OnReady([promise, result = std::move(result)](const Future<T>& outcome) {
    outcome.status().ok() ? promise.Set(result) : promise.Fail(outcome.status());
  });
  return promise.future();
}

Member AsMember(const WorkerInfo& info) { return {info.name, info.rank}; }

void AddTraining(Registry& functions) {
  functions.Add(MakeFunction("weft::require_grad(Tensor self) -> Tensor", RequireGrad));
  functions.Add(MakeFunction("weft::requires_grad(Tensor self) -> bool",
                             [](const Tensor& self) { return self.requires_grad(); }));
  functions.Add(MakeFunction(
      "weft::backward(Tensor[] roots, bool retain_graph=False) -> ()",
      [](const Here& here, const std::vector<Tensor>& roots, bool retain_graph) -> Value {
        if (here.in_pass()) {
          return Giving({}, here.caller().BackwardAsync(roots, retain_graph, here.SpendPatience()));
        }
        Backward(roots, {.retain_graph = retain_graph});
        return {};
      }));
  functions.Add(MakeFunction("weft::gradient(Tensor leaf) -> Tensor?",
                             [](const Here& here, const Tensor& leaf) {
                               return here.in_pass() ? here.caller().Gradient(leaf) : Grad(leaf);
                             }));
  functions.Add(MakeFunction("weft::clear_gradient(Tensor leaf) -> ()", ClearGrad));
  functions.Add(MakeFunction("weft::pass_id() -> int?",
                             [](const Here& here) { return here.caller().pass_id(); }));
}

void AddOptimizers(Registry& functions) {
  using Options = std::map<std::string, double>;
  functions.Add(MakeFunction(
      "weft::optimizer(str algorithm, Dict(str, float) options, Tensor[] parameters) -> Optimizer",
      [](std::string algorithm, Options options, std::vector<Tensor> parameters) {
        return MakeRef<OptimizerObject>(
            Optimizer({std::move(algorithm), std::move(options)}, std::move(parameters)));
      }));
  functions.Add(
      MakeFunction("weft::step(Optimizer self) -> ()", [](OptimizerObject& self) { self.Step(); }));
  functions.Add(MakeFunction(
      "weft::dist_optimizer(str algorithm, Dict(str, float) options, RRef[] parameters) "
      "-> DistOptimizer",
      [](const Here& here, std::string algorithm, Options options,
         const std::vector<RRef>& parameters) {
        const auto object = MakeRef<DistOptimizerObject>(DistOptimizer::CreateAsync(
            here.caller(), {std::move(algorithm), std::move(options)}, parameters));
        return Giving(object, object->optimizer.Created());
      }));
  functions.Add(MakeFunction("weft::dist_step(DistOptimizer self) -> ()",
                             [](const Here& here, const DistOptimizerObject& self) {
                               return Giving({}, self.optimizer.StepAsync(here.caller()));
                             }));
}

void AddReferences(Registry& functions) {
  functions.Add(MakeFunction("weft::share(Any value) -> RRef", [](const Here& here, Value value) {
    return here.caller().Share(std::move(value));
  }));
  functions.Add(MakeFunction(
      "weft::to_here(RRef self) -> Any",
      [](const Here& here, const RRef& self) { return here.caller().Fetch(self, here.waits()); }));
  functions.Add(MakeFunction("weft::local_value(RRef self) -> Any",
                             [](const RRef& self) { return self.LocalValueAsync(); }));
  functions.Add(MakeFunction("weft::created(RRef self) -> ()",
                             [](const RRef& self) { return Giving({}, self.Created()); }));
  functions.Add(MakeFunction("weft::rref_info(RRef self) -> Dict(str, Any)", [](const RRef& self) {
    return Table{{"id", self.id()},
                 {"owner", ToValue(AsMember(self.owner()))},
                 {"is_owner", self.is_owner()},
                 {"confirmed_by_owner", self.confirmed_by_owner()}};
  }));
}

void AddGroup(Registry& functions) {
  functions.Add(MakeFunction(
      "weft::info(Any target=None) -> (str, int)", [](const Here& here, const Value& target) {
        return AsMember(target.is_none() ? here.caller().info() : here.caller().InfoOf(target));
      }));
  functions.Add(MakeFunction("weft::caller() -> (str, int)", [](const Here& here) {
    const std::optional<int> rank = here.setting().calling_rank;
    if (!rank) Throw(absl::FailedPreconditionError("only a request has a caller"));
    return AsMember(here.caller().InfoOf(*rank));
  }));
  functions.Add(MakeFunction("weft::members() -> (str, int)[]", [](const Here& here) {
    std::vector<Member> members;
    for (const WorkerInfo& info : here.caller().members()) members.push_back(AsMember(info));
    return members;
  }));
  functions.Add(MakeFunction(
      "weft::transport_to(Any target) -> str",
      [](const Here& here, const Value& target) { return here.caller().TransportTo(target); }));
  functions.Add(MakeFunction("weft::stats() -> Dict(str, int)", [](const Here& here) {
    const WorkerStats stats = here.caller().stats();
    return Table{{"pending_calls", stats.pending_calls},
                 {"owned_rrefs", stats.owned_rrefs},
                 {"forks", stats.forks},
                 {"passes", stats.passes}};
  }));
  functions.Add(MakeFunction(
      "weft::start_store(str host, int port) -> (StoreServer server, int port)",
      [](const std::string& host, uint16_t port) {
        const auto store = MakeRef<StoreObject>(ValueOrThrow(StoreServer::Start(host, port)));
        return std::tuple(store, store->server->port());
      }));
}

void AddData(Registry& functions) {
  functions.Add(MakeFunction("weft::item(Tensor self) -> float",
                             [](const Tensor& self) { return self.Item(); }));
  functions.Add(MakeFunction("weft::type_name(Any value) -> str", TypeNameOf));
  functions.Add(
      MakeFunction("weft::load_safetensors(str path) -> Dict(str, Tensor)", LoadSafetensors));
  functions.Add(MakeFunction("weft::parse_safetensors(bytes contents) -> Dict(str, Tensor)",
                             ParseSafetensors));
  functions.Add(MakeFunction("weft::schemas() -> str[]", [] {
    std::vector<std::string> declarations;
    for (const Schema* schema : LocalFunctions().Schemas()) {
      declarations.push_back(schema->declaration());
    }
    return declarations;
  }));
}

}  // namespace

const Registry& LocalFunctions() {
  static const Registry* const kFunctions = [] {
    auto* functions = new Registry(&BuiltinOperators());
    AddTraining(*functions);
    AddOptimizers(*functions);
    AddReferences(*functions);
    AddGroup(*functions);
    AddData(*functions);
    return functions;
  }();
  return *kFunctions;
}

}  // namespace weft::capi
