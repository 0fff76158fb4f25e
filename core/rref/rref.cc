#include "core/rref/rref.h"

#include "core/rref/protocol.h"

namespace weft {

RRef::RRef(const Value& value) : value_(value) { ObjectAs<rref::Reference>(value); }

bool RRef::IsIn(const Value& value) {
  return value.kind() == Value::Kind::kObject &&
         dynamic_cast<rref::Reference*>(&value.ToObject()) != nullptr;
}

rref::Reference& RRef::reference() const {
  return static_cast<rref::Reference&>(value_.ToObject());
}

uint64_t RRef::id() const { return reference().id; }

WorkerInfo RRef::owner() const { return reference().owner->info(); }

bool RRef::is_owner() const { return static_cast<bool>(reference().owned); }

bool RRef::confirmed_by_owner() const { return is_owner() || reference().fork->confirmed; }

Future<Value> RRef::Created() const { return reference().protocol->Created(*this); }

bool RRef::CancelCreation() const {
  return reference().creation.valid() && reference().creation.Cancel();
}

Future<Value> RRef::LocalValueAsync() const {
  if (!is_owner()) {
    Throw(Failure(Code::kFailedPrecondition,
                  "the value of this RRef is on worker \"%s\"; fetch it with ToHere",
                  owner().name));
  }
  rref::Protocol& protocol = *reference().protocol;
  return protocol.Fetch(*this, {.timeout = protocol.agent().default_timeout()});
}

std::string Describe(const RRef& rref) {
  return absl::StrFormat("RRef(%d on \"%s\")", rref.id(), rref.owner().name);
}

}  // namespace weft
