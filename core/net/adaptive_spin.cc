#include "core/net/adaptive_spin.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

namespace weft::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration kKeepCoreFor = 5us;
// Long enough for a peer to wake and answer, which saves the caller a wake-up of its own.
constexpr Duration kStayAwakeFor = 100us;
// A yield that took this long ran another thread. So did one that took kSharedCoreFactor times the
// quickest, which matters on a processor that switches threads faster.
constexpr Duration kSharedCoreYield = 3500ns;
constexpr int kSharedCoreFactor = 4;
// One that took this long lost a whole time slice.
constexpr Duration kBusyCoreYield = 1ms;
constexpr Duration kShortestBackOff = 2ms;
constexpr Duration kLongestBackOff = 128ms;
constexpr Duration kLongestStint = 150us;
constexpr int kSpinsInTrial = 32;
constexpr int kMostFailures = 8;

// Whether yielding pays on one core, as this process's threads have found. It does not when others
// want the core and spins often fail all the same, which is what a busy process brings about.
// Threads on one core seldom race, and then lose only a count.
class alignas(64) CoreHistory {
 public:
  static CoreHistory& Here() {
    static constinit std::array<CoreHistory, 256> cores;
    return cores[static_cast<unsigned>(sched_getcpu()) % cores.size()];
  }

  bool is_busy(TimePoint now) const { return now < busy_until_.load(); }

  void NoteSpin() {
    if (++spins_ <= kSpinsInTrial) return;
    back_off_ = Duration::zero();
    BeginTrial();
  }
  void NoteSharedYield() { ++shared_yields_; }
  void NoteFailedSpin(TimePoint now) { Fail(1, now); }
  // One may be a hiccup of the machine, which every thread on the core reports. Two are enough.
  void NoteLostSlice(TimePoint began, TimePoint ended) {
    if (began < last_slice_lost_.exchange(ended)) return;
    shared_yields_ += kSpinsInTrial / 2;
    Fail(kMostFailures / 2, ended);
  }

 private:
  void BeginTrial() { spins_ = shared_yields_ = failures_ = 0; }

  void Fail(int weight, TimePoint now) {
    if (is_busy(now)) return;
    failures_ += weight;
    if (failures_ < kMostFailures || shared_yields_ < kSpinsInTrial) return;
    const Duration back_off = std::clamp(4 * back_off_.load(), kShortestBackOff, kLongestBackOff);
    back_off_ = back_off;
    // Threads that sleep get the core ahead of one that yields, and so look busy to it. A crowd
    // of processes gets back to taking turns only if all try at once, so this ends at a round time.
    busy_until_ = now + back_off - now.time_since_epoch() % back_off;
    BeginTrial();
  }

  std::atomic<int> spins_{0};
  std::atomic<int> shared_yields_{0};
  std::atomic<int> failures_{0};
  std::atomic<TimePoint> last_slice_lost_{};
  std::atomic<TimePoint> busy_until_{};
  std::atomic<Duration> back_off_{};
};

struct ThreadHistory {
  Duration longest_yield_alone = kSharedCoreYield;
  bool shared = false;
  TimePoint stint_began;
  TimePoint last_at_work;
};
constinit thread_local ThreadHistory history;

}  // namespace

bool AdaptiveSpin::CoreIsShared() { return history.shared; }

void AdaptiveSpin::MakeWayNowAndThen(TimePoint now) {
  // After a long gap it has slept, or run the program's own code, which is no stint of ours.
  if (now - std::exchange(history.last_at_work, now) > kBusyCoreYield) history.stint_began = now;
  if (now - history.stint_began > kLongestStint) AdaptiveSpin().Yield();
}

bool AdaptiveSpin::HasAllowance(TimePoint now) {
  started_ = std::min(started_, now);
  if (now - started_ <= kStayAwakeFor) return !CoreHistory::Here().is_busy(now);
  if (std::exchange(has_yielded_, false)) CoreHistory::Here().NoteFailedSpin(now);
  return false;
}

bool AdaptiveSpin::Pass(bool may_keep_core) {
  const TimePoint now = std::chrono::steady_clock::now();
  if (!HasAllowance(now)) return false;
  if (may_keep_core && !history.shared && now - started_ < kKeepCoreFor) return true;
  CoreHistory& core = CoreHistory::Here();
  if (!std::exchange(has_yielded_, true)) core.NoteSpin();
  sched_yield();
  const TimePoint after = std::chrono::steady_clock::now();
  const Duration took = after - now;
  history.longest_yield_alone = std::min(history.longest_yield_alone, kSharedCoreFactor * took);
  history.shared = took > history.longest_yield_alone;
  history.stint_began = history.last_at_work = after;
  if (history.shared) core.NoteSharedYield();
  if (took > kBusyCoreYield) core.NoteLostSlice(now, after);
  started_ += std::max(took - kSharedCoreYield, Duration::zero());
  return true;
}

}  // namespace weft::net
