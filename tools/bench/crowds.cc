// More callers than there are cores.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <future>
#include <numeric>

#include "tools/bench/measure.h"
#include "tools/bench/payload.h"

namespace weft::bench {
namespace {

using SteadyClock = std::chrono::steady_clock;
constexpr std::chrono::seconds kRunFor(1);

// Makes blocking calls to each of `callees` in turn, and returns how many ended by `end`.
int64_t CallUntil(const Caller& caller, const std::vector<int>& callees,
                  SteadyClock::time_point end) {
  Payload payload(kSmallBytes);
  for (int64_t calls = 0;; ++calls) {
    const int callee = callees[calls % callees.size()];
    payload.CheckAndChange(caller.Call<Tensor>(callee, "echo", payload.tensor()));
    if (SteadyClock::now() > end) return calls;
  }
}

int64_t CallTheOthers(const Caller& caller) {
  const int count = static_cast<int>(caller.members().size());
  std::vector<int> others;
  for (int step = 1; step < count; ++step) others.push_back((caller.info().rank + step) % count);
  // It opens the links.
  for (const int other : others) caller.Call<Tensor>(other, "echo", Payload(kSmallBytes).tensor());
  // The second begins when the last is ready. The clock is the same in every process of a host.
  const Value ready = caller.AllGatherAsync(SteadyClock::now().time_since_epoch().count()).Get();
  int64_t start = 0;
  for (const auto& [name, time] : ready.entries()) start = std::max(start, time.ToInt());
  return CallUntil(caller, others, SteadyClock::time_point(SteadyClock::duration(start)) + kRunFor);
}

Rates RatesOf(const std::vector<int64_t>& counts) {
  const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
  return {.total = sum / kRunFor.count(),
          .slowest_percent =
              100.0 * static_cast<double>(std::ranges::min(counts) * counts.size()) / sum};
}

class BusyProcess {
 public:
  BusyProcess() : id_(fork()) {
    if (id_ < 0) Throw(SystemFailure(errno, "cannot start a process"));
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const volatile bool spins = true; spins;) continue;
  }
  BusyProcess(const BusyProcess&) = delete;
  BusyProcess& operator=(const BusyProcess&) = delete;
  ~BusyProcess() {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

 private:
  const pid_t id_;
};

}  // namespace

void ServeCrowds(Worker& worker) {
  worker.Register("call_the_others", [](const Request& request) { return CallTheOthers(request); });
}

Rates RatesOfThreads(const Worker& worker, int threads) {
  std::promise<SteadyClock::time_point> start;
  const std::shared_future<SteadyClock::time_point> started = start.get_future();
  std::vector<std::future<int64_t>> callers(threads);
  for (std::future<int64_t>& caller : callers) {
    caller = std::async(std::launch::async, [&worker, started] {
      return CallUntil(worker, {kPeerRank}, started.get() + kRunFor);
    });
  }
  start.set_value(SteadyClock::now());
  std::vector<int64_t> counts(threads);
  std::ranges::transform(callers, counts.begin(), [](auto& caller) { return caller.get(); });
  return RatesOf(counts);
}

Rates RatesOfWorkers(const Worker& worker, int busy_processes) {
  const std::vector<BusyProcess> busy(busy_processes);
  std::vector<Future<Value>> others;
  for (int rank = 1; rank < std::ssize(worker.members()); ++rank) {
    others.push_back(worker.CallAsync(rank, "call_the_others"));
  }
  std::vector<int64_t> counts = {CallTheOthers(worker)};
  for (const Value& count : WaitAll(others)) counts.push_back(count.ToInt());
  return RatesOf(counts);
}

}  // namespace weft::bench
