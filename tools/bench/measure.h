#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "tensorweft.h"

namespace weft::bench {

inline constexpr char kPeer[] = "worker1";
inline constexpr int kPeerRank = 1;

// Collects the times of a benchmark's rounds.
class Stopwatch {
 public:
  template <class F>
  auto Time(const F& round) {
    const auto start = std::chrono::steady_clock::now();
    auto result = round();
    times_.push_back(std::chrono::steady_clock::now() - start);
    return result;
  }

  double MedianSeconds() { return PercentileSeconds(50); }
  double PercentileSeconds(int percent) {
    const auto chosen = times_.begin() + std::ssize(times_) * percent / 100;
    std::ranges::nth_element(times_, chosen);
    return chosen->count();
  }

 private:
  std::vector<std::chrono::duration<double>> times_;
};

// calls.cc
void ServeCalls(Worker& worker);
void AwaitFirstReply(const Worker& worker);
// In microseconds. The processor time is that of both processes.
struct CallCost {
  double median;
  double p99;
  double cpu;
};
CallCost SmallCallCost(const Worker& worker, int rounds, Duration silence);
double PipelinedMicrosEach(const Worker& worker, int window);
double EchoSeconds(const Worker& worker, int64_t bytes, int rounds);
// Of one memcpy in this process.
double CopySeconds(int64_t bytes, int rounds);
// The 99th percentile, while another thread keeps two echoes of `bytes` in flight.
double SmallCallBehindBulkMicros(const Worker& worker, int64_t bytes);
double RemoteToHereMicros(const Worker& worker);
// Making `count` references, then fetching them, then releasing them.
double ReferenceMicrosEach(const Worker& worker, int count);

// crowds.cc
struct Rates {
  // Blocking calls a second.
  double total;
  // The caller that made the fewest, against the mean.
  double slowest_percent;
};
void ServeCrowds(Worker& worker);
Rates RatesOfThreads(const Worker& worker, int threads);
// Each member of the group calls all the others, and serves them.
Rates RatesOfWorkers(const Worker& worker, int busy_processes);

// training.cc
void ServeTraining(Worker& worker);
double SplitStepMicros(const Worker& worker);
// Backward through a chain of `nodes` additions, which goes to the peer and back every twenty.
double BackwardMicrosEach(const Worker& worker, int nodes);

// store.cc
void ServeStore(Worker& worker);
double StoreAddMicros(const Worker& worker);

// collectives.cc
void ServeCollectives(Worker& worker);
double AllReduceSeconds(const Worker& worker, int64_t bytes, int rounds);

// process.cc
void ServeProcessFigures(Worker& worker);
double ResidentMebibytes();
double CpuSecondsOfBoth(const Worker& worker);
double IdlePercentOfCore(const Worker& worker);

}  // namespace weft::bench
