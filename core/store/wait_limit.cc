#include "core/store/wait_limit.h"

#include <algorithm>
#include <thread>

#include "core/base/error.h"

namespace weft::store {
namespace {

using std::chrono::steady_clock;

// Also the longest that a pause overlooks a request to stop.
constexpr Duration kLongestPause = std::chrono::milliseconds(25);

}  // namespace

Countdown::Countdown(WaitLimit limit)
    : limit_(std::move(limit)),
      deadline_(DeadlineAfter(steady_clock::now(), std::max(limit_.timeout, Duration::zero()))) {}

WaitLimit Countdown::left() const {
  if (deadline_ == kNever) return limit_;
  return {std::max(deadline_ - steady_clock::now(), Duration::zero()), limit_.stop};
}

bool Countdown::Pause() {
  const Duration timeout = left().timeout;
  if (timeout == Duration::zero() || limit_.stop.stop_requested()) return false;
  std::this_thread::sleep_for(std::min(pause_, timeout));
  // Growing slowly keeps the time lost to the last pause a small part of the whole wait.
  pause_ = std::min(pause_ + pause_ / 4, kLongestPause);
  return true;
}

absl::Status Countdown::Expired(const std::string& what) const {
  if (limit_.stop.stop_requested()) {
    return Failure(Code::kCancelled, "was stopped as it waited for %s", what);
  }
  return Failure(Code::kDeadlineExceeded, "waited %s for %s", FormatDuration(limit_.timeout), what);
}

}  // namespace weft::store
