#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <exception>
#include <fstream>
#include <mutex>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace weft {
namespace {

using namespace std::chrono_literals;

// Operators come in runs, so a helper looks out for the next one before it sleeps.
constexpr auto kStayAwakeFor = 200us;
constexpr auto kIdleHelperLife = 10s;
// More parts than threads, so that a helper that is late to wake holds nobody up.
constexpr int64_t kPartsPerThread = 4;

constinit thread_local ThreadBudget* current_budget = nullptr;
constinit thread_local bool inside_part = false;

// In cores, or infinity. The limit of any enclosing group applies too.
double CpuQuota() {
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota && quota > 0 &&
      std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period) {
    return quota / period;
  }
  std::string group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  for (double least = INFINITY;; group.resize(group.rfind('/'))) {
    if (std::ifstream("/sys/fs/cgroup" + group + "/cpu.max") >> quota >> period) {
      least = std::min(least, quota / period);
    }
    if (group.empty()) return least;
  }
}

struct Job {
  void Work() {
    inside_part = true;
    lent_to_helpers = lent;
    try {
      for (int64_t first = 0; (first = next.fetch_add(part)) < count;) {
        body(first, std::min(first + part, count));
      }
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    inside_part = false;
  }

  const absl::FunctionRef<void(int64_t, int64_t)> body;
  const int64_t count;
  const int64_t part;
  std::atomic<int64_t> next{0};
  std::atomic<int> helpers_inside{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  void* const lent = lent_to_helpers;
};

// Threads that start when they are first wanted, and end when they have long been idle.
class Helpers {
 public:
  // Never destroyed, since its threads may outlive main().
  static Helpers& Get() {
    static auto* const helpers = new Helpers;
    return *helpers;
  }

  void Run(Job& job, int helpers) {
    Invite(job, helpers);
    job.Work();
    std::unique_lock lock(mutex_);
    std::erase(invitations_, &job);
    invited_ = !invitations_.empty();
    lock.unlock();
    // Each has at most one part left to finish.
    while (job.helpers_inside > 0) sched_yield();
  }

 private:
  void Invite(Job& job, int helpers) {
    const std::lock_guard lock(mutex_);
    invitations_.insert(invitations_.end(), helpers, &job);
    invited_ = true;
    for (int i = 0; i < helpers; ++i) wanted_.notify_one();
    try {
      for (; idle_ < invitations_.size(); ++idle_) std::thread(&Helpers::Help, this).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller does it all.
    }
  }

  void Help() {
    std::unique_lock lock(mutex_);
    while (wanted_.wait_for(lock, kIdleHelperLife, [this] { return !invitations_.empty(); })) {
      Job& job = *invitations_.front();
      invitations_.pop_front();
      invited_ = !invitations_.empty();
      ++job.helpers_inside;
      --idle_;
      lock.unlock();
      job.Work();
      lock.lock();
      ++idle_;
      --job.helpers_inside;
      lock.unlock();
      const auto bedtime = std::chrono::steady_clock::now() + kStayAwakeFor;
      while (!invited_ && std::chrono::steady_clock::now() < bedtime) sched_yield();
      lock.lock();
    }
    --idle_;
  }

  std::mutex mutex_;
  std::condition_variable wanted_;
  std::deque<Job*> invitations_;
  std::atomic<bool> invited_{false};
  size_t idle_ = 0;
};

}  // namespace

constinit thread_local void* lent_to_helpers = nullptr;

int UsableCores() {
  static const int cores = [] {
    cpu_set_t allowed;
    const double count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? CPU_COUNT(&allowed)
                             : std::thread::hardware_concurrency();
    return std::max(1, static_cast<int>(std::min(count, CpuQuota())));
  }();
  return cores;
}

ThreadBudget::Scope::Scope(ThreadBudget& budget) : outer_(std::exchange(current_budget, &budget)) {}
ThreadBudget::Scope::~Scope() { current_budget = outer_; }

ThreadBudget& ThreadBudget::OfProcess() {
  static ThreadBudget budget(UsableCores());
  return budget;
}

ThreadBudget& ThreadBudget::Current() {
  return current_budget != nullptr ? *current_budget : OfProcess();
}

void RunInParts(int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body) {
  ThreadBudget& budget = ThreadBudget::Current();
  if (inside_part || budget.threads() <= 1) return body(0, count);
  const int64_t most_parts = count / std::max<int64_t>(grain, 1);
  int busy = budget.busy_;
  int threads = 0;
  do {
    threads = static_cast<int>(std::clamp<int64_t>(budget.threads() - busy, 1, most_parts));
  } while (!budget.busy_.compare_exchange_weak(busy, busy + threads));

  const int64_t parts =
      threads == 1 ? 1 : std::min(most_parts / threads, kPartsPerThread) * threads;
  Job job{.body = body, .count = count, .part = (count + parts - 1) / parts};
  threads == 1 ? job.Work() : Helpers::Get().Run(job, threads - 1);
  budget.busy_ -= threads;
  if (job.failed) std::rethrow_exception(job.failure);
}

}  // namespace weft
