#pragma once

#include <string_view>

#include "capi/weft.h"
#include "core/function/value.h"

// The process's table of handles. A handle holds a Value; what is no value to C, such as a worker,
// is a Resource inside one. All of it is thread-safe, and throws Error for a bad handle.
namespace weft::capi {

class Resource : public Object {
 public:
  // Its handle has been freed. Calls that are under way may still hold it.
  virtual void OnFreed() {}
};

weft_handle NewHandle(weft_kind kind, Value held);
// With the kind that suits `value`; 0 for none.
weft_value NewValueHandle(Value value);
void FreeHandle(weft_handle handle);
uint64_t HandleCount();

// Refuses a Resource.
Value ValueOf(weft_value handle);
Value HeldBy(weft_handle handle, weft_kind kind);

// T is a Resource, or a host object, that names its kind.
template <class T>
Ref<T> Find(weft_handle handle) {
  return Ref<T>(&static_cast<T&>(HeldBy(handle, T::kKind).ToObject()));
}

template <class T>
weft_handle NewHandle(Ref<T> resource) {
  return NewHandle(T::kKind, std::move(resource));
}

// Frees a handle unless it is handed over, for a call that has several outputs.
class PendingHandle {
 public:
  explicit PendingHandle(weft_handle handle) : handle_(handle) {}
  PendingHandle(PendingHandle&& other) noexcept : handle_(other.HandOver()) {}
  ~PendingHandle() { FreeHandle(handle_); }

  weft_handle HandOver() { return std::exchange(handle_, 0); }

 private:
  weft_handle handle_;
};

// An object of the host's, which the library knows only by its tag.
class HostObject : public Object {
 public:
  static constexpr weft_kind kKind = WEFT_KIND_HOST_OBJECT;
};

}  // namespace weft::capi
