#pragma once

#include "core/base/clock.h"

namespace weft::net {

// Decides how long a thread with nothing to do stays awake. Sleeping costs tens of microseconds
// a message, while spinning on a core that someone else needs costs milliseconds. So it times its
// own yields: it takes turns with threads that soon give the core back, and sleeps beside a busy
// one.
class AdaptiveSpin {
 public:
  // Whether this thread's last yield ran another thread.
  static bool CoreIsShared();
  // For a thread that keeps finding work. Others on its core would wait out whole time slices, and
  // take it for a busy process.
  static void MakeWayNowAndThen(TimePoint now);

  // Starts the allowance again, after useful work.
  void Reset() { *this = {}; }
  bool HasAllowance() { return HasAllowance(std::chrono::steady_clock::now()); }

  // Each passes a moment and returns true, or returns false when it is time to sleep. Yield() is
  // for a thread that waits on another thread of its own process, and so never keeps the core.
  bool Pause() { return Pass(true); }
  bool Yield() { return Pass(false); }

 private:
  bool HasAllowance(TimePoint now);
  bool Pass(bool may_keep_core);

  // Moved on by the time that other threads have had.
  TimePoint started_ = kNever;
  bool has_yielded_ = false;
};

}  // namespace weft::net
