#pragma once

#include <chrono>

#include "absl/functional/any_invocable.h"
#include "core/base/ref.h"

namespace weft {

using Duration = std::chrono::nanoseconds;
inline constexpr Duration kNoLimit = Duration::max();

// A task must not throw.
using Task = absl::AnyInvocable<void()>;

class FutureCore;

// Where work that may block or take long runs. Every method may be called from any thread.
class Executor : public RefCounted {
 public:
  // Runs `task` exactly once, and not before Post returns unless the executor has stopped.
  virtual void Post(Task task) = 0;

  // Blocks until `future` is ready (true) or `timeout` has passed (false). An executor overrides
  // this to put the waiting thread to use.
  virtual bool Await(FutureCore& future, Duration timeout);
};

}  // namespace weft
