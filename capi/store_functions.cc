#include <thread>
#include <tuple>

#include "capi/local_functions.h"
#include "core/store/file_store.h"
#include "core/store/memory_store.h"
#include "core/store/store_collectives.h"
#include "core/store/store_server.h"
#include "core/store/tcp_store.h"
#include "core/worker/option_table.h"
#include "core/worker/resolution.h"

namespace weft::capi {
namespace {

using String = std::string;
using Strings = std::vector<std::string>;

struct StoreServerObject final : Object {
  static constexpr std::string_view kClassName = "StoreServer";
  std::string_view class_name() const override { return kClassName; }

  explicit StoreServerObject(std::unique_ptr<StoreServer> server) : server(std::move(server)) {}

  const std::unique_ptr<StoreServer> server;
};

struct CollectivesObject final : Object {
  static constexpr std::string_view kClassName = "StoreCollectives";
  std::string_view class_name() const override { return kClassName; }

  explicit CollectivesObject(StoreCollectives collectives) : collectives(std::move(collectives)) {}

  const StoreCollectives collectives;
};

// What a store gives, as a value. Its values are bytes.
Value Outcome(const absl::Status& status) {
  ThrowIfError(status);
  return {};
}
Value Outcome(absl::StatusOr<String> bytes) { return Value::Bytes(ValueOrThrow(std::move(bytes))); }
Value Outcome(absl::StatusOr<Strings> list) {
  Value::Items items;
  for (String& bytes : ValueOrThrow(std::move(list)))
    items.push_back(Value::Bytes(std::move(bytes)));
  return Value::List(std::move(items));
}
template <std::integral T>
Value Outcome(const absl::StatusOr<T>& number) {
  return ValueOrThrow(number);
}

// From a worker's options. Without any, a store takes it from the environment.
std::optional<net::Security> SecurityIn(const Value& options) {
  if (options.is_none()) return std::nullopt;
  return StoreSecurity(OptionsFromTable(options));
}

using Operation = std::function<Value(const WaitLimit&)>;

// Any operation may block on a server or a lock. So unless the caller will wait for ever, it runs
// on a thread of its own, and cancelling its future stops its wait.
Value Perform(const Here& here, double timeout_seconds, Operation operation) {
  const Duration timeout = CheckedTimeout(DurationOfSeconds(timeout_seconds));
  if (here.waits_for_ever()) return operation(timeout);
  std::stop_source stop;
  const Promise<Value> promise;
  promise.OnCancel([stop]() mutable { stop.request_stop(); });
  std::thread([promise, limit = WaitLimit(timeout, stop.get_token()),
               operation = std::move(operation)]() mutable {
    try {
      // It lets go of the store before anyone hears that it has ended.
      Value result = std::exchange(operation, nullptr)(limit);
      promise.Set(std::move(result));
    } catch (...) {
      promise.Fail(CurrentExceptionStatus());
    }
  }).detach();
  return promise.future();
}

// A method of Store that waits for no key.
template <class Result, class... Parameters>
Function Request(std::string_view schema, Result (Store::*method)(Parameters...)) {
  return MakeFunction(schema,
                      [method](const Here& here, const StoreObject& self, Parameters... arguments) {
                        return Perform(here, 0, [=, store = self.store](const WaitLimit&) {
                          return Outcome((*store.*method)(arguments...));
                        });
                      });
}

// One that takes keys and a limit.
template <class Result, class Keys>
Function Waiting(std::string_view schema, Result (Store::*method)(const Keys&, const WaitLimit&)) {
  return MakeFunction(schema, [method](const Here& here, const StoreObject& self, const Keys& keys,
                                       double timeout) {
    return Perform(here, timeout, [=, store = self.store](const WaitLimit& limit) {
      return Outcome((*store.*method)(keys, limit));
    });
  });
}

// A collective that takes a key, `Contribution` if there is one, and a limit.
template <class... Contribution, class Method>
Function Collective(std::string_view schema, Method method) {
  return MakeFunction(
      schema, [method](const Here& here, const CollectivesObject& self, const String& key,
                       const Contribution&... contribution, double timeout) {
        return Perform(here, timeout, [=, collectives = self.collectives](const WaitLimit& limit) {
          return Outcome((collectives.*method)(key, contribution..., limit));
        });
      });
}

Value ObjectOf(std::shared_ptr<Store> store) { return MakeRef<StoreObject>(std::move(store)); }

void AddStores(Registry& functions) {
  functions.Add(
      MakeFunction("weft::start_store(str host, int port, Dict(str, Any)? options=None) -> "
                   "(StoreServer server, int port)",
                   [](const String& host, uint16_t port, const Value& options) {
                     const auto store = MakeRef<StoreServerObject>(
                         ValueOrThrow(StoreServer::Start(host, port, SecurityIn(options))));
                     return std::tuple(store, store->server->port());
                   }));
  functions.Add(
      MakeFunction("weft::memory_store() -> Store", [] { return ObjectOf(NewMemoryStore()); }));
  functions.Add(
      MakeFunction("weft::file_store(str path) -> Store", [](const Here& here, const String& path) {
        return Perform(
            here, 0, [=](const WaitLimit&) { return ObjectOf(ValueOrThrow(OpenFileStore(path))); });
      }));
  functions.Add(
      MakeFunction("weft::connect_to_store(str host, int port, float timeout=300, Dict(str, Any)? "
                   "options=None) -> Store",
                   [](const Here& here, const String& host, uint16_t port, double timeout,
                      const Value& options) {
                     const auto security = SecurityIn(options);
                     return Perform(here, timeout, [=](const WaitLimit& limit) {
                       return ObjectOf(ValueOrThrow(ConnectToStore(host, port, limit, security)));
                     });
                   }));
  functions.Add(MakeFunction("weft::worker_store() -> Store",
                             [](const Here& here) { return ObjectOf(here.caller().store()); }));
  functions.Add(MakeFunction("weft::store_with_prefix(Store self, str prefix) -> Store",
                             [](const StoreObject& self, const String& prefix) {
                               return ObjectOf(WithPrefix(prefix, self.store));
                             }));
}

void AddOperations(Registry& functions) {
  functions.Add(Request("weft::store_set(Store self, str key, bytes value) -> ()", &Store::Set));
  functions.Add(Request("weft::store_multi_set(Store self, str[] keys, bytes[] values) -> ()",
                        &Store::MultiSet));
  functions.Add(
      Request("weft::store_append(Store self, str key, bytes value) -> ()", &Store::Append));
  functions.Add(Request("weft::store_check(Store self, str[] keys) -> bool", &Store::Check));
  functions.Add(Request("weft::store_add(Store self, str key, int amount) -> int", &Store::Add));
  functions.Add(Request(
      "weft::store_compare_set(Store self, str key, bytes expected, bytes desired) -> bytes",
      &Store::CompareSet));
  functions.Add(Request("weft::store_delete(Store self, str key) -> bool", &Store::Delete));
  functions.Add(MakeFunction("weft::store_keys(Store self) -> str[]",
                             [](const Here& here, const StoreObject& self) {
                               return Perform(here, 0, [store = self.store](const WaitLimit&) {
                                 return ToValue(ValueOrThrow(store->Keys()));
                               });
                             }));
  functions.Add(
      Waiting("weft::store_get(Store self, str key, float timeout=300) -> bytes", &Store::Get));
  functions.Add(
      Waiting("weft::store_multi_get(Store self, str[] keys, float timeout=300) -> bytes[]",
              &Store::MultiGet));
  functions.Add(
      Waiting("weft::store_wait(Store self, str[] keys, float timeout=300) -> ()", &Store::Wait));
}

String Declaration(const char* name, const char* contribution, const char* result) {
  return absl::StrFormat(
      "weft::store_%s(StoreCollectives self, str key, %sfloat timeout=300) -> %s", name,
      contribution, result);
}

void AddCollectives(Registry& functions) {
  using C = StoreCollectives;
  functions.Add(MakeFunction(
      "weft::store_collectives(Store store, int rank, int world_size, str name=\"\") -> "
      "StoreCollectives",
      [](const StoreObject& store, int rank, int world_size, const String& name) {
        return MakeRef<CollectivesObject>(C(store.store, rank, world_size, name));
      }));
  constexpr char kValue[] = "bytes value, ";
  functions.Add(Collective(Declaration("barrier", "", "()"), &C::Barrier));
  functions.Add(Collective(Declaration("arrive", "", "()"), &C::Arrive));
  functions.Add(Collective<String>(Declaration("broadcast_send", kValue, "()"), &C::BroadcastSend));
  functions.Add(Collective(Declaration("broadcast_receive", "", "bytes"), &C::BroadcastReceive));
  functions.Add(Collective<String>(Declaration("gather_send", kValue, "()"), &C::GatherSend));
  functions.Add(
      Collective<String>(Declaration("gather_receive", kValue, "bytes[]"), &C::GatherReceive));
  functions.Add(Collective<Strings>(Declaration("scatter_send", "bytes[] values, ", "bytes"),
                                    &C::ScatterSend));
  functions.Add(Collective(Declaration("scatter_receive", "", "bytes"), &C::ScatterReceive));
  functions.Add(Collective<String>(Declaration("all_gather", kValue, "bytes[]"), &C::AllGather));
  functions.Add(Collective<int64_t>(Declaration("all_sum", "int value, ", "int"), &C::AllSum));
  functions.Add(MakeFunction("weft::store_remove_leftovers(StoreCollectives self) -> ()",
                             [](const Here& here, const CollectivesObject& self) {
                               return Perform(here, 0,
                                              [collectives = self.collectives](const WaitLimit&) {
                                                return Outcome(collectives.RemoveLeftovers());
                                              });
                             }));
}

}  // namespace

void AddStoreFunctions(Registry& functions) {
  AddStores(functions);
  AddOperations(functions);
  AddCollectives(functions);
}

}  // namespace weft::capi
