#pragma once

#include "core/base/clock.h"

namespace weft::net {

// Decides how long a thread with nothing to do stays awake. Sleeping costs tens of microseconds
// a message, while spinning on a core that someone else needs costs milliseconds, so it watches
// how long its own yields take and backs off when they show company.
class AdaptiveSpin {
 public:
  // Starts the allowance again, after useful work.
  void Reset() { started_ = kNever; }

  // Each passes a moment and returns true, or returns false when it is time to sleep. Yield() is
  // for a thread that waits on another thread of its own process, and so never keeps the core.
  bool Pause() { return Pass(true); }
  bool Yield() { return Pass(false); }

 private:
  bool Pass(bool may_keep_core);

  TimePoint started_ = kNever;
};

}  // namespace weft::net
