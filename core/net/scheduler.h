#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "core/base/executor.h"
#include "core/net/adaptive_spin.h"
#include "core/net/reactor.h"

namespace weft::net {

// The threads of a worker. The one that holds the *baton* polls the reactor.
//
// - A *server* is a pool thread. It polls until there is a task, puts the baton down, runs the
//   task and picks the baton up again, so a request wakes nobody.
// - A *waiter* is any thread in Await(). It takes the baton and polls for its own result, but
//   never runs a task: it may hold locks, and it has a deadline.
// - The *standby* is a pool thread that looks every tick, and becomes a server if the baton lay
//   still or tasks are backing up.
//
// On a core that it shares, a thread puts the baton down before it yields. Then whichever thread
// has a core polls for all of them, and they take turns without any sleeping or waking.
//
// Invariant: whenever the baton is free or a task could start, the standby is ticking.
class Scheduler final : public Executor {
 public:
  struct Options {
    // Tasks that may run at once. One that is in Await() does not count.
    int threads = 16;
    Duration tick = std::chrono::microseconds(200);
  };

  Scheduler(std::shared_ptr<Reactor> reactor, const Options& options);

  // Begins to poll. Until then the creator is the poller.
  void Start();
  // Ends polling, and makes the caller the poller for good. Queued tasks still run, and later ones
  // run inside Post().
  void Stop();
  // After Stop(), waits for the tasks and threads. Required before the last reference goes.
  void Join();
  bool IsPoolThread() const;
  // Not counting those that are in Await().
  int running_tasks();

  // Whether the calling thread is inside any scheduler's Await().
  static bool ThisThreadWaits();

  // Makes the calling thread a server until `enough` is set, a waiter wants the baton, or Stop().
  // Another thread that sets it calls Interrupt().
  void Assist(const std::atomic<bool>& enough);
  void Interrupt() { reactor_->Wake(); }

  void Post(Task task) override;
  bool Await(FutureCore& future, Duration timeout) override;

 private:
  enum class Holder : uint8_t { kNobody, kServer, kWaiter };
  // Why a thread stopped polling.
  enum class Stint : uint8_t { kEnded, kShouldYield };
  enum class Standby : uint8_t { kNone, kTicking, kAsleep };
  using Lock = std::unique_lock<std::mutex>;
  using Threads = std::list<std::thread>;

  // The life of a pool thread.
  void RunPoolThread(Threads::iterator self);
  void StandBy(Lock& lock);
  void Serve(Lock& lock, const std::atomic<bool>& enough, bool expect_traffic);
  void RunTask(Lock& lock);
  Stint PollAsServer(const std::atomic<bool>& enough, AdaptiveSpin& spin, bool expect_traffic,
                     bool is_serving);
  bool IdleUntilNeeded(Lock& lock);

  // Returns false if the allowance ran out first.
  template <class Satisfied>
  bool ContendForBaton(Lock& lock, AdaptiveSpin& spin, Satisfied satisfied);
  void WaitAwake(Lock& lock, FutureCore& future, TimePoint deadline);
  Stint PollAsWaiter(FutureCore& future, TimePoint deadline, AdaptiveSpin& spin, bool has_company);
  // Yields without the lock, counted in `count` meanwhile.
  static void YieldAs(int& count, Lock& lock, AdaptiveSpin& spin);

  // These need the lock.
  bool HasServedRecently() const;
  bool TryTakeBaton(Holder holder);
  void PutBatonDown();
  void UpdateRunnable();
  void KeepStandbyTicking();
  bool StartThread();
  void SummonServer();

  const std::shared_ptr<Reactor> reactor_;
  const Options options_;

  std::mutex mutex_;
  // Written under the lock, and read without it by threads that spin.
  std::atomic<Holder> holder_{Holder::kNobody};
  std::atomic<bool> runnable_{false};
  std::atomic<int> contenders_{0};
  std::atomic<bool> stopping_{false};

  std::deque<Task> tasks_;
  int running_ = 0;
  uint64_t tasks_started_ = 0;
  uint64_t baton_turns_ = 0;
  // Rises with each turn of the baton on a shared core, and falls with each other.
  int crowding_ = 0;
  TimePoint last_task_ended_;
  int sleeping_waiters_ = 0;
  // These two are awake without the baton, and will look for it again unasked.
  int yielding_waiters_ = 0;
  int yielding_servers_ = 0;
  int assistants_ = 0;

  Standby standby_ = Standby::kNone;
  bool summoned_ = false;
  int idle_threads_ = 0;
  int idle_threads_called_ = 0;
  std::condition_variable standby_signal_;
  std::condition_variable idle_signal_;
  std::condition_variable baton_signal_;
  Threads threads_;
  Threads retired_;
};

}  // namespace weft::net
