#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "core/base/executor.h"

namespace weft {

using TimePoint = std::chrono::steady_clock::time_point;
inline constexpr TimePoint kNever = TimePoint::max();

// `now + timeout`, or kNever where that would overflow.
inline TimePoint DeadlineAfter(TimePoint now, Duration timeout) {
  return timeout >= kNever - now ? kNever : now + timeout;
}

inline double SecondsOf(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// As people write it: "250ms", "1.5s".
std::string FormatDuration(Duration duration);

// Time as the protocols see it: real in production, stepped in a simulation. Thread-safe.
class Clock {
 public:
  struct Timer {
    TimePoint due = kNever;
    uint64_t serial = 0;
    auto operator<=>(const Timer&) const = default;
  };

  virtual ~Clock() = default;
  virtual TimePoint Now() const = 0;
  // For a link's observer: the time when its message was read. Messages that came together share
  // one reading of the clock.
  virtual TimePoint ArrivalTime() { return Now(); }
  // Runs `task`, which must not block, no earlier than `due`. A clock that stops drops its tasks.
  virtual Timer RunAt(TimePoint due, Task task) = 0;
  // Drops the task unless it has started.
  virtual void Cancel(Timer timer) = 0;
};

}  // namespace weft
