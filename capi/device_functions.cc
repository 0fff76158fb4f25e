#include <tuple>

#include "capi/local_functions.h"
#include "core/tensor/device/allocator.h"

namespace weft::capi {
namespace {

struct EventObject final : Object {
  static constexpr std::string_view kClassName = "DeviceEvent";
  std::string_view class_name() const override { return kClassName; }

  explicit EventObject(DeviceEvent event) : event(event) {}

  const DeviceEvent event;
};

Future<Value> WhenFinished(const DeviceEvent& event) {
  const Promise<Value> finished;
  event.OnFinished([finished](const absl::Status& status) {
    status.ok() ? finished.Set(Value()) : finished.Fail(status);
  });
  return finished.future();
}

// weft_invoke has made the context's stream the current one.
void AddStreams(Registry& functions) {
  functions.Add(MakeFunction("weft::new_stream() -> int", device::NextStream));
  functions.Add(MakeFunction("weft::stream() -> int", [] { return int{device::current_stream}; }));
  functions.Add(MakeFunction("weft::synchronize(Device device) -> ()", [](Device device) {
    return WhenFinished(DeviceStream::Current(device).Record());
  }));
  functions.Add(MakeFunction("weft::record_event(Device device) -> DeviceEvent", [](Device device) {
    return MakeRef<EventObject>(DeviceStream::Current(device).Record());
  }));
  functions.Add(MakeFunction("weft::await_event(DeviceEvent self, Device device) -> ()",
                             [](const EventObject& self, Device device) {
                               DeviceStream::Current(device).Await(self.event);
                             }));
  functions.Add(MakeFunction("weft::synchronize_event(DeviceEvent self) -> ()",
                             [](const EventObject& self) { return WhenFinished(self.event); }));
}

}  // namespace

void AddDeviceFunctions(Registry& functions) {
  AddStreams(functions);
  functions.Add(MakeFunction("weft::device_count() -> int", DeviceCount));
  functions.Add(MakeFunction("weft::device(Tensor self) -> str",
                             [](const Tensor& self) { return self.device().name(); }));
  functions.Add(MakeFunction("weft::device_memory(Device device) -> (int used, int reserved)",
                             [](Device device) {
                               const DeviceMemory memory = DeviceMemoryOf(device);
                               return std::tuple(memory.used, memory.reserved);
                             }));
  functions.Add(
      MakeFunction("weft::release_device_cache(Device device) -> ()", ReleaseDeviceCache));
  functions.Add(MakeFunction("weft::devices() -> Device[]",
                             [](const Here& here) { return here.caller().devices(); }));
  functions.Add(MakeFunction(
      "weft::device_channel_to(Any target) -> str",
      [](const Here& here, const Value& target) { return here.caller().DeviceChannelTo(target); }));
}

}  // namespace weft::capi
