#pragma once

#include <vector>

#include "core/function/value.h"

namespace weft {

// Internal: has those who use its tensors wait for what is queued on them now, and not for what the
// same streams queue later.
void PublishDeviceTensors(const Value& value);

// A promise whose value may have tensors only on the CPU and on certain devices. Whoever uses those
// waits for the work that was queued on them when it was set, and for nothing later.
class DevicePromise {
 public:
  explicit DevicePromise(std::vector<Device> devices, Promise<Value> promise = Promise<Value>())
      : devices_(std::move(devices)), promise_(std::move(promise)) {}

  Future<Value> future() const { return promise_.future(); }

  // As those of a Promise. A tensor on another device fails the future.
  bool Set(Value value) const;
  bool Fail(absl::Status error) const { return promise_.Fail(std::move(error)); }

 private:
  std::vector<Device> devices_;
  Promise<Value> promise_;
};

}  // namespace weft
