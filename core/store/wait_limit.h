#pragma once

#include <chrono>
#include <stop_token>

#include "absl/status/status.h"
#include "core/base/clock.h"

namespace weft {

// What ends a wait on a store early: a timeout, which is DEADLINE_EXCEEDED, or a request to stop,
// which is CANCELLED. A timeout of zero does not wait, and kNoLimit never expires.
struct WaitLimit {
  WaitLimit() = default;
  template <class Rep, class Period>
  WaitLimit(std::chrono::duration<Rep, Period> timeout, std::stop_token stop = {})
      : timeout(timeout), stop(std::move(stop)) {}

  Duration timeout = std::chrono::minutes(5);
  std::stop_token stop;
};

namespace store {

// A WaitLimit that has begun to run, and may span several waits.
class Countdown {
 public:
  explicit Countdown(WaitLimit limit);

  const WaitLimit& limit() const { return limit_; }
  TimePoint deadline() const { return deadline_; }
  WaitLimit left() const;

  // For what can only be polled: sleeps, each time a little longer. False once the limit is
  // reached.
  bool Pause();
  // Why the wait for `what` ended without it.
  absl::Status Expired(const std::string& what) const;

 private:
  const WaitLimit limit_;
  const TimePoint deadline_;
  Duration pause_ = std::chrono::microseconds(100);
};

}  // namespace store
}  // namespace weft
