#pragma once

#include <cstdint>
#include <string>

#include "core/base/future.h"
#include "core/function/value_traits.h"
#include "core/rpc/worker_info.h"

namespace weft {
namespace rref {
class Reference;
}

// A reference to a value that lives on one worker, its owner, for as long as any worker holds a
// reference to it. It can travel in calls, even before the value exists. Copies share one
// reference, and any thread may use them. To fetch the value or call its methods, see Caller.
class RRef {
 public:
  // Throws INVALID_ARGUMENT if `value` is not an RRef.
  explicit RRef(const Value& value);
  static bool IsIn(const Value& value);
  const Value& AsValue() const { return value_; }

  // Unique in the group.
  uint64_t id() const;
  WorkerInfo owner() const;
  bool is_owner() const;
  // Whether the owner is known to count this reference.
  bool confirmed_by_owner() const;

  // Ready once the value exists, or with the error that kept it from being made.
  Future<Value> Created() const;
  // For the reference that Remote gave: cancels that call, as Future::Cancel does. False if it has
  // its outcome already, or for any other reference.
  bool CancelCreation() const;
  // The value itself, waiting for it if need be. Throws Error anywhere but on the owner.
  Value LocalValue() const { return LocalValueAsync().Get(); }
  Future<Value> LocalValueAsync() const;

  // Internal.
  rref::Reference& reference() const;

 private:
  Value value_;
};

// As in `RRef(5 on "server")`.
std::string Describe(const RRef& rref);

template <>
struct ValueTraits<RRef> {
  static RRef From(const Value& value) { return RRef(value); }
  static Value To(const RRef& rref) { return rref.AsValue(); }
  static std::string TypeName() { return "RRef"; }
};

}  // namespace weft
