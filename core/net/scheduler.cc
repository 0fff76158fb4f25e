#include "core/net/scheduler.h"

#include <algorithm>
#include <system_error>

#include "core/base/future.h"

namespace weft::net {
namespace {

using namespace std::chrono_literals;

// Between queued tasks a server polls this often, which also sends the replies it has gathered.
constexpr Duration kPollBetweenTasks = 50us;
// With fewer task starts than this in a tick, tasks are long enough to be worth another thread.
constexpr uint64_t kBriskTasksPerTick = 16;
constexpr int kTicksBeforeSleep = 4;
// Each look takes a core from some call for about 15 us. So a standby that has long had nothing to
// do skips ticks, which takes its looks out of the 99th percentile.
constexpr int kLooksBeforeSkipping = 16;
constexpr int kTicksWhenSteady = 4;
// Where threads outnumber cores, looks would take a third of the time, and any thread may be kept
// waiting this long anyway.
constexpr int kTicksInCrowd = 16;
constexpr int kCrowded = 32;
constexpr Duration kRecentlyServed = 1ms;
constexpr Duration kIdleThreadLife = 10s;

constinit const std::atomic<bool> kNeverEnough{false};

struct ThreadRole {
  const Scheduler* pool = nullptr;
  bool waiting = false;
  const Scheduler* polls_for = nullptr;
  // Set when a waiter's polling produces a task.
  bool posted = false;
};
constinit thread_local ThreadRole role;

}  // namespace

Scheduler::Scheduler(std::shared_ptr<Reactor> reactor, const Options& options)
    : reactor_(std::move(reactor)), options_(options) {}

void Scheduler::Start() {
  const Lock lock(mutex_);
  SummonServer();
  if (threads_.empty()) Throw(absl::ResourceExhaustedError("cannot start a thread"));
}

void Scheduler::Stop() {
  Lock lock(mutex_);
  stopping_ = true;
  UpdateRunnable();
  reactor_->Wake();
  standby_signal_.notify_all();
  idle_signal_.notify_all();
  baton_signal_.wait(lock, [this] { return holder_ == Holder::kNobody; });
}

void Scheduler::Join() {
  Lock lock(mutex_);
  while (!tasks_.empty()) RunTask(lock);
  baton_signal_.wait(lock, [this] { return assistants_ == 0; });
  Threads threads;
  threads.splice(threads.end(), threads_);
  threads.splice(threads.end(), retired_);
  lock.unlock();
  for (std::thread& thread : threads) thread.join();
}

bool Scheduler::IsPoolThread() const { return role.pool == this; }

int Scheduler::running_tasks() {
  const Lock lock(mutex_);
  return running_;
}

bool Scheduler::ThisThreadWaits() { return role.waiting; }

void Scheduler::Assist(const std::atomic<bool>& enough) {
  Lock lock(mutex_);
  if (stopping_) return;
  const ThreadRole own_role = std::exchange(role, {.pool = this});
  ++assistants_;
  // A pool thread would have to wake this one for every request that it read.
  if (AdaptiveSpin spin; holder_ == Holder::kServer)
    ContendForBaton(lock, spin, [&] { return enough.load(); });
  Serve(lock, enough, /*expect_traffic=*/true);
  if (--assistants_ == 0 && stopping_) baton_signal_.notify_all();
  role = own_role;
}

void Scheduler::Post(Task task) {
  Lock lock(mutex_);
  if (stopping_) {
    lock.unlock();
    task();
    return;
  }
  tasks_.push_back(std::move(task));
  UpdateRunnable();
  role.posted = true;
  if (holder_ == Holder::kServer) {
    if (role.polls_for != this) reactor_->Wake();
  } else if (IsPoolThread() && !role.waiting) {
    // This thread gets to it as soon as its present task ends.
    KeepStandbyTicking();
  } else {
    SummonServer();
  }
}

bool Scheduler::Await(FutureCore& future, Duration timeout) {
  const TimePoint deadline = timeout == kNoLimit ? kNever : DeadlineAfter(reactor_->Now(), timeout);
  const bool in_task = IsPoolThread();
  role.waiting = true;
  Lock lock(mutex_);
  if (in_task) {
    --running_;
    UpdateRunnable();
    if (runnable_) SummonServer();
  }
  // There is no standby after Stop(), and this may be a wait for a task that is still queued.
  if (stopping_ && runnable_) StartThread();
  WaitAwake(lock, future, deadline);

  const bool must_sleep = !future.ready();
  if (holder_ == Holder::kNobody && contenders_ == 0 && yielding_waiters_ == 0) {
    // A lone caller leaves the baton lying, to pick it up for its next call, and a task comes back
    // for it when it ends. Anyone else who depends on polling should not have to wait for a tick.
    const bool others_depend = sleeping_waiters_ > 0 || HasServedRecently();
    if (must_sleep || (others_depend && !in_task)) SummonServer();
  }
  if (must_sleep) {
    ++sleeping_waiters_;
    lock.unlock();
    Executor::Await(future, deadline == kNever ? kNoLimit : deadline - reactor_->Now());
    lock.lock();
    --sleeping_waiters_;
  }
  if (in_task) {
    ++running_;
    UpdateRunnable();
  }
  role.waiting = false;
  return future.ready();
}

void Scheduler::WaitAwake(Lock& lock, FutureCore& future, TimePoint deadline) {
  const auto is_over = [&] {
    return future.ready() || stopping_ || (deadline != kNever && reactor_->Now() >= deadline);
  };
  AdaptiveSpin spin;
  // In a crowd the reply cannot be there yet, and the others' requests can share its write.
  if (yielding_waiters_ > 0 && AdaptiveSpin::CoreIsShared()) YieldAs(yielding_waiters_, lock, spin);
  do {
    if (future.ready()) return;
    if (TryTakeBaton(Holder::kWaiter)) {
      const bool has_company = yielding_waiters_ > 0;
      lock.unlock();
      const Stint stint = PollAsWaiter(future, deadline, spin, has_company);
      lock.lock();
      PutBatonDown();
      if (stint == Stint::kEnded) return;
    } else if (holder_ == Holder::kServer) {
      if (!spin.HasAllowance() || !ContendForBaton(lock, spin, is_over)) return;
      continue;
    } else if (!spin.HasAllowance()) {
      return;
    }
    YieldAs(yielding_waiters_, lock, spin);
  } while (!is_over());
}

void Scheduler::YieldAs(int& count, Lock& lock, AdaptiveSpin& spin) {
  ++count;
  lock.unlock();
  spin.Yield();
  lock.lock();
  --count;
}

template <class Satisfied>
bool Scheduler::ContendForBaton(Lock& lock, AdaptiveSpin& spin, Satisfied satisfied) {
  ++contenders_;
  reactor_->Wake();
  lock.unlock();
  bool allowed = true;
  while (allowed && !satisfied() && holder_ == Holder::kServer) allowed = spin.Yield();
  lock.lock();
  --contenders_;
  return allowed;
}

// It ends once a request has come in: a thread that cannot run requests should not be the one that
// reads them, or each would cost a wake-up for as long as this wait lasts.
Scheduler::Stint Scheduler::PollAsWaiter(FutureCore& future, TimePoint deadline, AdaptiveSpin& spin,
                                         bool has_company) {
  role.posted = false;
  bool wakes_reactor = false;
  for (bool worked = true;;) {
    if (worked) AdaptiveSpin::MakeWayNowAndThen(reactor_->last_polled());
    const bool shared = AdaptiveSpin::CoreIsShared();
    worked = reactor_->Poll(/*persist=*/!shared);
    if (future.ready() || stopping_) return Stint::kEnded;
    if (deadline != kNever && reactor_->Now() >= deadline) return Stint::kEnded;
    // The others can poll, so their traffic is no reason for this one to stay awake.
    if (has_company) return spin.HasAllowance() ? Stint::kShouldYield : Stint::kEnded;
    if (worked) spin.Reset();
    if (shared && (role.posted || !worked) && spin.HasAllowance()) return Stint::kShouldYield;
    if (role.posted) return Stint::kEnded;
    if (!worked && !spin.Pause()) {
      if (!std::exchange(wakes_reactor, true)) {
        future.OnReady([reactor = reactor_](FutureCore&) { reactor->Wake(); });
      }
      reactor_->Sleep(deadline);
    }
  }
}

void Scheduler::RunPoolThread(Threads::iterator self) {
  role.pool = this;
  Lock lock(mutex_);
  do {
    StandBy(lock);
    Serve(lock, kNeverEnough, /*expect_traffic=*/false);
  } while (IdleUntilNeeded(lock));
  if (!stopping_) retired_.splice(retired_.end(), threads_, self);
}

void Scheduler::StandBy(Lock& lock) {
  const auto called = [this] { return summoned_ || stopping_; };
  for (int looks = 0, quiet_ticks = 0;; ++looks) {
    const uint64_t turns = baton_turns_;
    const uint64_t started = tasks_started_;
    const bool was_runnable = runnable_;
    const int ticks = crowding_ > kCrowded            ? kTicksInCrowd
                      : looks >= kLooksBeforeSkipping ? kTicksWhenSteady
                                                      : 1;
    if (standby_signal_.wait_for(lock, ticks * options_.tick, called)) break;
    const bool is_free = holder_ == Holder::kNobody && yielding_servers_ + yielding_waiters_ == 0;
    if (is_free && reactor_->Now() - reactor_->last_polled() > options_.tick) break;
    if (was_runnable && runnable_ && tasks_started_ - started < ticks * kBriskTasksPerTick) break;
    quiet_ticks =
        baton_turns_ == turns && holder_ != Holder::kNobody && !runnable_ ? quiet_ticks + ticks : 0;
    if (quiet_ticks >= kTicksBeforeSleep) {
      standby_ = Standby::kAsleep;
      standby_signal_.wait(lock, [&] { return standby_ == Standby::kTicking || called(); });
      looks = quiet_ticks = 0;
    }
  }
  standby_ = Standby::kNone;
  summoned_ = false;
}

void Scheduler::Serve(Lock& lock, const std::atomic<bool>& enough, bool expect_traffic) {
  AdaptiveSpin spin;
  while (!enough) {
    const bool poll_is_due =
        !runnable_ || last_task_ended_ - reactor_->last_polled() > kPollBetweenTasks;
    if (poll_is_due && contenders_ == 0 && TryTakeBaton(Holder::kServer)) {
      const bool is_serving =
          yielding_servers_ == 0 && AdaptiveSpin::CoreIsShared() && HasServedRecently();
      lock.unlock();
      role.polls_for = this;
      const Stint stint = PollAsServer(enough, spin, expect_traffic, is_serving);
      role.polls_for = nullptr;
      lock.lock();
      PutBatonDown();
      if (stint == Stint::kShouldYield && !runnable_) YieldAs(yielding_servers_, lock, spin);
    } else if (runnable_) {
      RunTask(lock);
      expect_traffic = true;
      spin.Reset();
    } else if (AdaptiveSpin::CoreIsShared() && yielding_servers_ == 0 && !stopping_ &&
               HasServedRecently() && spin.HasAllowance()) {
      YieldAs(yielding_servers_, lock, spin);
    } else {
      return;
    }
  }
}

void Scheduler::RunTask(Lock& lock) {
  TimePoint ended;
  {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    ++running_;
    ++tasks_started_;
    UpdateRunnable();
    KeepStandbyTicking();
    lock.unlock();
    task();
    ended = reactor_->Now();
  }
  lock.lock();
  last_task_ended_ = ended;
  --running_;
  UpdateRunnable();
}

Scheduler::Stint Scheduler::PollAsServer(const std::atomic<bool>& enough, AdaptiveSpin& spin,
                                         bool expect_traffic, bool is_serving) {
  for (bool worked = expect_traffic;;) {
    if (worked) AdaptiveSpin::MakeWayNowAndThen(reactor_->last_polled());
    worked = reactor_->Poll(/*persist=*/!AdaptiveSpin::CoreIsShared());
    if (runnable_ || enough || contenders_ > 0 || stopping_) return Stint::kEnded;
    if (worked) {
      expect_traffic = true;
      spin.Reset();
    } else if (is_serving && spin.HasAllowance()) {
      return Stint::kShouldYield;
    } else if (!expect_traffic || !spin.Pause()) {
      reactor_->Sleep();
    }
  }
}

// Returns true as the new standby, or false when the thread should end.
bool Scheduler::IdleUntilNeeded(Lock& lock) {
  if (stopping_) return false;
  if (standby_ == Standby::kNone) {
    standby_ = Standby::kTicking;
    return true;
  }
  ++idle_threads_;
  idle_signal_.wait_for(lock, kIdleThreadLife,
                        [this] { return idle_threads_called_ > 0 || stopping_; });
  if (idle_threads_called_ > 0) {
    --idle_threads_called_;
    return true;
  }
  --idle_threads_;
  return false;
}

bool Scheduler::HasServedRecently() const {
  return tasks_started_ > 0 && reactor_->last_polled() - last_task_ended_ < kRecentlyServed;
}

bool Scheduler::TryTakeBaton(Holder holder) {
  if (holder_ != Holder::kNobody || stopping_) return false;
  holder_.store(holder, std::memory_order_relaxed);
  ++baton_turns_;
  return true;
}

void Scheduler::PutBatonDown() {
  holder_.store(Holder::kNobody, std::memory_order_relaxed);
  crowding_ = std::clamp(crowding_ + (AdaptiveSpin::CoreIsShared() ? 1 : -1), 0, 2 * kCrowded);
  if (stopping_) baton_signal_.notify_all();
  KeepStandbyTicking();
}

void Scheduler::UpdateRunnable() {
  runnable_.store(!tasks_.empty() && (running_ < options_.threads || stopping_),
                  std::memory_order_relaxed);
}

void Scheduler::KeepStandbyTicking() {
  if (standby_ == Standby::kTicking || stopping_) return;
  if (std::exchange(standby_, Standby::kTicking) == Standby::kAsleep) {
    standby_signal_.notify_one();
  } else if (idle_threads_ > 0) {
    --idle_threads_;
    ++idle_threads_called_;
    idle_signal_.notify_one();
  } else if (!StartThread()) {
    // The threads that exist carry on, and the next handover tries again.
    standby_ = Standby::kNone;
  }
}

bool Scheduler::StartThread() {
  // A retired thread gave up the lock for the last time before we took it.
  for (std::thread& thread : retired_) thread.join();
  retired_.clear();
  const auto slot = threads_.emplace(threads_.end());
  try {
    *slot = std::thread([this, slot] { RunPoolThread(slot); });
    return true;
  } catch (const std::system_error&) {
    threads_.erase(slot);
    return false;
  }
}

void Scheduler::SummonServer() {
  KeepStandbyTicking();
  if (yielding_servers_ > 0) return;
  if (!std::exchange(summoned_, true)) standby_signal_.notify_one();
}

}  // namespace weft::net
