#include <map>
#include <tuple>

#include "capi/local_functions.h"
#include "core/function/device_promise.h"
#include "core/worker/option_table.h"

namespace weft::capi {
namespace {

using Table = std::map<std::string, Value>;
// Failed sends, lost replies, and the delay in seconds.
using FaultTable = std::map<std::string, std::tuple<int, int, double>>;

struct PromiseObject final : Object {
  static constexpr std::string_view kClassName = "Promise";
  std::string_view class_name() const override { return kClassName; }

  explicit PromiseObject(DevicePromise promise) : promise(std::move(promise)) {}

  const DevicePromise promise;
};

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
  functions.Add(MakeFunction("weft::cancel_creation(RRef self) -> bool",
                             [](const RRef& self) { return self.CancelCreation(); }));
  functions.Add(MakeFunction(
      "weft::type_of(RRef self) -> str",
      [](const Here& here, const RRef& self) { return here.caller().TypeOfAsync(self); }));
  functions.Add(MakeFunction("weft::rref_info(RRef self) -> Dict(str, Any)", [](const RRef& self) {
    return Table{{"id", self.id()},
                 {"owner", ToValue(self.owner())},
                 {"is_owner", self.is_owner()},
                 {"confirmed_by_owner", self.confirmed_by_owner()}};
  }));
}

void AddGroup(Registry& functions) {
  functions.Add(MakeFunction("weft::launcher_rank() -> int?", LauncherRank));
  functions.Add(MakeFunction(
      "weft::info(Any target=None) -> (str, int)", [](const Here& here, const Value& target) {
        return target.is_none() ? here.caller().info() : here.caller().InfoOf(target);
      }));
  functions.Add(MakeFunction("weft::members() -> (str, int)[]",
                             [](const Here& here) { return here.caller().members(); }));
  functions.Add(MakeFunction(
      "weft::next_group_event(int after=0) -> (int number, str kind, (str, int) member, str cause)",
      [](const Here& here, int64_t after) { return here.caller().NextGroupEventAsync(after); }));
  functions.Add(MakeFunction(
      "weft::transport_to(Any target) -> str",
      [](const Here& here, const Value& target) { return here.caller().TransportTo(target); }));
  functions.Add(MakeFunction(
      "weft::channel_to(Any target) -> str",
      [](const Here& here, const Value& target) { return here.caller().ChannelTo(target); }));
  functions.Add(MakeFunction("weft::stats() -> Dict(str, int)", [](const Here& here) {
    const WorkerStats stats = here.caller().stats();
    return Table{{"pending_calls", stats.pending_calls},
                 {"owned_rrefs", stats.owned_rrefs},
                 {"forks", stats.forks},
                 {"passes", stats.passes},
                 {"collectives", stats.collectives}};
  }));
}

void AddSettings(Registry& functions) {
  functions.Add(MakeFunction("weft::default_timeout() -> float", [](const Here& here) {
    return SecondsOf(here.caller().default_timeout());
  }));
  functions.Add(MakeFunction("weft::set_default_timeout(float seconds) -> ()",
                             [](const Here& here, double seconds) {
                               here.caller().SetDefaultTimeout(DurationOfSeconds(seconds));
                             }));
  functions.Add(MakeFunction("weft::inject_faults(Dict(str, Any) faults) -> ()",
                             [](const Here& here, const FaultTable& table) {
                               Faults faults;
                               for (const auto& [kind, fault] : table) {
                                 const auto [failed_sends, lost_replies, delay] = fault;
                                 faults[kind] = {failed_sends, lost_replies,
                                                 delay < 0 ? -DurationOfSeconds(-delay)
                                                           : DurationOfSeconds(delay)};
                               }
                               here.caller().InjectFaults(faults);
                             }));
  functions.Add(MakeFunction("weft::faults() -> Dict(str, Any)", [](const Here& here) {
    FaultTable table;
    for (const auto& [kind, fault] : here.caller().faults()) {
      table[kind] = {fault.failed_sends, fault.lost_replies, SecondsOf(fault.delay)};
    }
    return table;
  }));
}

const Request& RequestOf(const Here& here) {
  const std::optional<Request>& request = here.setting().request;
  if (!request) Throw(absl::FailedPreconditionError("only a request has a caller"));
  return *request;
}

void AddRequests(Registry& functions) {
  functions.Add(MakeFunction("weft::caller() -> (str, int)",
                             [](const Here& here) { return RequestOf(here).caller(); }));
  functions.Add(MakeFunction("weft::cancelled() -> bool",
                             [](const Here& here) { return RequestOf(here).cancelled(); }));
  functions.Add(MakeFunction("weft::when_cancelled() -> ()",
                             [](const Here& here) { return RequestOf(here).WhenCancelled(); }));
  functions.Add(MakeFunction("weft::time_left() -> float?", [](const Here& here) {
    const Duration left = RequestOf(here).time_left();
    return left == kNoLimit ? std::nullopt : std::optional(SecondsOf(left));
  }));
}

void ExpectFirstOutcome(bool was_first) {
  if (!was_first) Throw(absl::FailedPreconditionError("the promise has an outcome already"));
}

std::vector<Device> AllDevices() {
  std::vector<Device> devices(DeviceCount());
  for (int index = 0; index < DeviceCount(); ++index) devices[index] = Device::Cuda(index);
  return devices;
}

void AddFutures(Registry& functions) {
  functions.Add(
      MakeFunction("weft::promise(Device[]? devices=None) -> (Promise promise, Future(Any) future)",
                   [](const Here& here, std::optional<std::vector<Device>> devices) {
                     const auto object = MakeRef<PromiseObject>(DevicePromise(
                         devices ? *std::move(devices) : AllDevices(),
                         here.setting().worker ? here.caller().NewPromise() : Promise<Value>()));
                     return std::tuple(object, object->promise.future());
                   }));
  functions.Add(MakeFunction("weft::complete(Promise self, Any value) -> ()",
                             [](const PromiseObject& self, Value value) {
                               if (value.kind() == Value::Kind::kFuture)
                                 ThrowWrongType("a value that is no future", value);
                               ExpectFirstOutcome(self.promise.Set(std::move(value)));
                             }));
  functions.Add(MakeFunction(
      "weft::fail(Promise self, int code, str message) -> ()",
      [](const PromiseObject& self, int code, const std::string& message) {
        if (code <= WEFT_OK || code > WEFT_UNAUTHENTICATED) {
          Throw(InvalidArgument("%d is not the code of an error", code));
        }
        ExpectFirstOutcome(self.promise.Fail(absl::Status(static_cast<Code>(code), message)));
      }));
  // A call that is answered at once gives its value in place of a future, so those are taken too.
  functions.Add(
      MakeFunction("weft::wait_all(Any[] futures) -> Any[]", [](const Value::Items& items) {
        std::vector<Future<Value>> futures;
        futures.reserve(items.size());
        for (const Value& item : items) {
          futures.push_back(item.kind() == Value::Kind::kFuture ? item.ToFuture()
                                                                : Future<Value>::Ready(item));
        }
        const Future<Done> all = AllOf(futures);
        const Promise<Value> values(all.state()->executor());
        all.OnReady([futures, values](const Future<Done>& done) {
          try {
            ThrowIfError(done.status());
            values.Set(Value::List(WaitAll(futures)));
          } catch (...) {
            values.Fail(CurrentExceptionStatus());
          }
        });
        return values.future();
      }));
}

}  // namespace

void AddCallFunctions(Registry& functions) {
  AddReferences(functions);
  AddGroup(functions);
  AddSettings(functions);
  AddRequests(functions);
  AddFutures(functions);
}

}  // namespace weft::capi
