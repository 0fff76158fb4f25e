#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/ref.h"
#include "core/function/schema.h"
#include "core/function/value.h"

namespace weft {

struct Arguments {
  absl::InlinedVector<Value, 4> positional;
  std::vector<std::pair<std::string, Value>> keywords;
};

// The worker that a function runs in. The layer that defines workers derives from it.
class CallHost {
 protected:
  ~CallHost() = default;
};

// What a function knows of the call that it serves. Copy it to keep it past the return.
struct CallContext {
  CallHost* host = nullptr;
  // Its caller, deadline and cancellation; an rpc::ServedCall. Null for a direct call.
  Ref<RefCounted> call;
  // The pass that the call belongs to, if any; an rpc::Scope.
  Ref<RefCounted> scope;
};

// The one kind of callable: an operator, a handler or a method.
struct Function {
  // Gets one value for each parameter (and any more that `...` admits), already checked against
  // the schema, and may move from them. It throws to fail, returns a future to answer later, and
  // may run on many threads at once.
  using Body = std::function<Value(CallContext&, absl::Span<Value>)>;

  Schema schema;
  Body body;
};

}  // namespace weft
