#include "core/rref/rref.h"

#include "core/rref/protocol.h"

namespace weft {

RRef::RRef(const Value& value) : value_(value) { ObjectAs<rref::Reference>(value); }

rref::Reference& RRef::reference() const {
  return static_cast<rref::Reference&>(value_.ToObject());
}

uint64_t RRef::id() const { return reference().id; }

WorkerInfo RRef::owner() const {
  return reference().protocol->agent().group().info(reference().owner);
}

bool RRef::is_owner() const { return static_cast<bool>(reference().owned); }

bool RRef::confirmed_by_owner() const { return is_owner() || reference().fork->confirmed; }

Future<Value> RRef::Created() const { return reference().protocol->Created(*this); }

Value RRef::LocalValue() const {
  if (!is_owner()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the value of this RRef is on worker \"%s\"; fetch it with ToHere",
                  owner().name));
  }
  rref::Protocol& protocol = *reference().protocol;
  return protocol.Fetch(*this, {.timeout = protocol.agent().default_timeout()}).Get();
}

}  // namespace weft
