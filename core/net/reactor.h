#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/clock.h"
#include "core/base/executor.h"

namespace weft::net {

// A libuv loop that owns no thread. Whoever calls Poll() or Sleep() is "the poller": one thread at
// a time, though not always the same one. Callbacks run there, and must not block or throw. Only
// the poller may call a method that is not marked "any thread".
class Reactor final : public Clock {
 public:
  // Reports when a descriptor can be read or written, for as long as it can. A failed descriptor
  // is reported as both. Destroy it before closing the descriptor; its callback may do so.
  class Watch {
   public:
    using Callback = std::function<void(bool readable, bool writable)>;

    // Watches for nothing until Set().
    Watch(Reactor& reactor, int fd, Callback callback);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    void Set(bool readable, bool writable);

   private:
    struct Handle;
    Handle* handle_;
  };

  // Something worth polling directly while it is busy ("hot"), because asking the kernel what is
  // ready costs more than a small call does. A cold source relies on a Watch to heat it.
  class Source : public std::enable_shared_from_this<Source> {
   public:
    virtual ~Source() = default;
    // Does a bounded amount of work, and returns whether there was any.
    virtual bool Poll() = 0;
    // Called as the source becomes hot, and as it cools. One more Poll() follows OnCold().
    virtual void OnHot() = 0;
    virtual void OnCold() = 0;
    // Whether a poll takes a system call. It is asked as the source becomes hot.
    virtual bool ReadsSocket() const { return false; }

   private:
    friend class Reactor;
    std::atomic<bool> hot_{false};
    bool is_socket_ = false;
    TimePoint last_work_;
  };

  static absl::StatusOr<std::shared_ptr<Reactor>> Create();
  ~Reactor() override;

  // Does what is ready without waiting, and returns whether there was anything. With `persist` it
  // looks at the hot sources a few more times before it says no, since a look costs less than
  // reading the clock does.
  bool Poll(bool persist = false);
  // Any thread.
  TimePoint last_polled() const { return last_polled_.load(std::memory_order_relaxed); }
  // Waits until something has been done, Wake() is called or `deadline` passes. May return early.
  void Sleep(TimePoint deadline = kNever);
  // Releases the loop's descriptors and drops pending tasks. Every Watch must be gone.
  void Close();

  // Lets sources with long work see that others' is waiting behind it.
  void NoteUrgentWork() { ++urgent_work_; }
  uint64_t urgent_work() const { return urgent_work_; }

  // Whether so many sockets are hot that it is cheaper to ask the kernel about all of them at once.
  // Each poll then does, and a source should keep its Watch set and read only when that tells it
  // to.
  bool watches_hot_sockets() const { return hot_sockets_ > kMostSocketsToTry; }

  // A source calls this when it has read more, which may be newer than the last ArrivalTime().
  void NoteArrival() { arrival_ = kNever; }
  TimePoint ArrivalTime() override { return arrival_ != kNever ? arrival_ : arrival_ = Now(); }

  // Any thread. Ends the current Sleep(), or the next one.
  void Wake();
  // Any thread. Runs `task` on the poller, in order.
  void Post(Task task);
  // Any thread. The source is polled at least once after this, and kept alive while it is hot.
  void Heat(Source& source) {
    if (!source.hot_.load()) HeatCold(source);
  }

  // Any thread. A hint, since it may change at once.
  bool sleeps() const { return sleeping_.load(std::memory_order_relaxed); }

  // Any thread.
  TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  Timer RunAt(TimePoint due, Task task) override;
  void Cancel(Timer timer) override;

 private:
  struct Loop;
  static constexpr int kMostSocketsToTry = 4;

  Reactor();
  void HeatCold(Source& source);
  bool RunPosted();
  bool RunTimers(TimePoint now);
  bool RunLoop(bool block);
  // Cools the sources that have had no work since `idle_since`.
  bool Cool(TimePoint idle_since);

  std::unique_ptr<Loop> loop_;
  std::vector<std::shared_ptr<Source>> hot_;
  int hot_sockets_ = 0;
  TimePoint next_loop_run_;
  TimePoint arrival_ = kNever;
  uint64_t events_seen_ = 0;
  uint64_t urgent_work_ = 0;

  std::atomic<bool> sleeping_{false};
  std::atomic<bool> woken_{false};
  std::atomic<bool> has_posted_{false};
  std::atomic<TimePoint> next_timer_{kNever};
  std::atomic<TimePoint> last_polled_{};

  // Keeps the loop from going while Wake() rings it. The thread that wakes does not need this.
  std::mutex bell_mutex_;
  std::mutex mutex_;
  bool closed_ = false;
  std::vector<Task> posted_;
  std::map<Timer, Task> timers_;
  uint64_t timer_serial_ = 0;
};

}  // namespace weft::net
