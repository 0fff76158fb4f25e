#include "core/function/device_promise.h"

#include <algorithm>
#include <set>

#include "core/tensor/device/work.h"

namespace weft {
namespace {

// A value may hold one container many times over, so each is `seen` once.
void Collect(const Value& value, std::set<const void*>& seen, std::vector<Tensor>& tensors) {
  const Value::Kind kind = value.kind();
  if (value.is_sequence() && seen.insert(&value.items()).second) {
    for (const Value& item : value.items()) Collect(item, seen, tensors);
  } else if (kind == Value::Kind::kDict && seen.insert(&value.entries()).second) {
    for (const auto& [key, item] : value.entries()) Collect(item, seen, tensors);
  } else if (kind == Value::Kind::kTensor && !value.ToTensor().device().is_cpu()) {
    tensors.push_back(value.ToTensor());
  }
}

std::vector<Tensor> DeviceTensorsIn(const Value& value) {
  std::set<const void*> seen;
  std::vector<Tensor> tensors;
  if (DeviceCount() > 0) Collect(value, seen, tensors);
  return tensors;
}

}  // namespace

void PublishDeviceTensors(const Value& value) {
  try {
    for (const Tensor& tensor : DeviceTensorsIn(value)) device::Publish(*tensor.storage());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): using them will fail likewise.
  }
}

bool DevicePromise::Set(Value value) const {
  for (const Tensor& tensor : DeviceTensorsIn(value)) {
    if (std::ranges::count(devices_, tensor.device()) > 0) continue;
    std::string names = devices_.empty() ? "cpu" : "";
    for (const Device device : devices_) names += (names.empty() ? "" : ", ") + device.name();
    return Fail(InvalidArgument("the result has a tensor on %s, but its future is for %s",
                                tensor.device().name(), names));
  }
  PublishDeviceTensors(value);
  return promise_.Set(std::move(value));
}

}  // namespace weft
