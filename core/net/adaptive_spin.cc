#include "core/net/adaptive_spin.h"

#include <sched.h>

#include <algorithm>

namespace weft::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration kKeepCoreFor = 5us;
constexpr Duration kStayAwakeFor = 50us;
// A yield that took this long ran another thread.
constexpr Duration kSharedCoreYield = 3500ns;
// One that took this long lost a whole time slice to a busy process.
constexpr Duration kBusyCoreYield = 500us;
constexpr Duration kShortestBackOff = 2ms;
constexpr Duration kLongestBackOff = 100ms;

// What this thread has learnt about its core.
struct CoreHistory {
  bool shared = false;
  TimePoint no_spinning_until;
  Duration back_off{};
};
constinit thread_local CoreHistory history;

void RelaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace

bool AdaptiveSpin::Pass(bool may_keep_core) {
  const TimePoint now = std::chrono::steady_clock::now();
  started_ = std::min(started_, now);
  if (now < history.no_spinning_until || now - started_ > kStayAwakeFor) return false;
  if (may_keep_core && !history.shared && now - started_ < kKeepCoreFor) {
    RelaxCpu();
    return true;
  }
  sched_yield();
  const TimePoint after = std::chrono::steady_clock::now();
  history.shared = after - now > kSharedCoreYield;
  if (after - now > kBusyCoreYield) {
    const bool repeated = now - history.no_spinning_until < kLongestBackOff;
    history.back_off =
        std::clamp(repeated ? history.back_off * 4 : Duration(), kShortestBackOff, kLongestBackOff);
    history.no_spinning_until = after + history.back_off;
  }
  return true;
}

}  // namespace weft::net
