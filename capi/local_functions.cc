#include "capi/local_functions.h"

#include <map>
#include <tuple>

#include "core/model/safetensors.h"
#include "core/ops/builtin.h"
#include "core/store/store_server.h"

namespace weft::capi {
namespace {

using Member = std::tuple<std::string, int>;
using Table = std::map<std::string, Value>;

struct StoreObject final : Object {
  static constexpr std::string_view kClassName = "StoreServer";
  std::string_view class_name() const override { return kClassName; }

  explicit StoreObject(std::unique_ptr<StoreServer> server) : server(std::move(server)) {}

  const std::unique_ptr<StoreServer> server;
};

Member AsMember(const WorkerInfo& info) { return {info.name, info.rank}; }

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
  functions.Add(MakeFunction(
      "weft::save_safetensors(str path, Dict(str, Tensor) tensors, Dict(str, str) metadata) -> ()",
      SaveSafetensors));
  functions.Add(MakeFunction(
      "weft::serialize_safetensors(Dict(str, Tensor) tensors, Dict(str, str) metadata) -> bytes",
      [](const std::map<std::string, Tensor>& tensors,
         const std::map<std::string, std::string>& metadata) {
        return Value::Bytes(SerializeSafetensors(tensors, metadata));
      }));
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
    AddTrainingFunctions(*functions);
    AddReferences(*functions);
    AddGroup(*functions);
    AddData(*functions);
    return functions;
  }();
  return *kFunctions;
}

}  // namespace weft::capi
