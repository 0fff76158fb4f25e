#pragma once

#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"

namespace weft {

// The cores that this process may use: those of its affinity mask, cut to its cgroup's CPU quota.
int UsableCores();

// How many threads one worker's kernels may keep busy, however many of its threads call them. A
// caller always works itself, and gets helpers only while the budget has room. Thread-safe.
class ThreadBudget {
 public:
  // Makes a budget the calling thread's, until the scope ends. Other threads use OfProcess().
  class Scope {
   public:
    explicit Scope(ThreadBudget& budget);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    ThreadBudget* const outer_;
  };

  explicit ThreadBudget(int threads) : threads_(threads) {}
  // Starts at UsableCores().
  static ThreadBudget& OfProcess();
  static ThreadBudget& Current();

  int threads() const { return threads_; }
  void set_threads(int threads) { threads_ = threads; }

 private:
  friend void RunInParts(int64_t count, int64_t grain,
                         absl::FunctionRef<void(int64_t, int64_t)> body);

  std::atomic<int> threads_;
  std::atomic<int> busy_{0};
};

// Internal, from here on.

// A word of this thread's that its helpers also have while they work for it. It holds the thread's
// snapshot of the parameters; see core/tensor/editions.h.
extern constinit thread_local void* lent_to_helpers;

void RunInParts(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body);

// Calls `body(first, end)` on ranges that together cover [0, count), perhaps on several threads.
// `grain` is the least that is worth a thread: about 50 microseconds of work. How the ranges fall
// varies, so a result must not depend on it. What `body` throws comes out here. It must not record
// gradients, and a nested call runs on one thread.
template <class Body>
void ParallelFor(int64_t count, int64_t grain, Body body) {
  if (count / 2 >= grain && count > 1) return RunInParts(count, grain, body);
  if (count > 0) body(int64_t{0}, count);
}

}  // namespace weft
