#include "tools/bench/figures.h"

#include "absl/strings/str_cat.h"
#include "tools/bench/measure.h"

namespace weft::bench {

struct Run {
  const Worker& worker;
  double seconds_to_first_reply;
};

namespace {

constexpr int64_t kMebibyte = 1 << 20;

using Values = std::vector<double>;

Benchmark Single(const char* name, const char* unit, double (*measure)(const Worker&)) {
  return {{{name, unit}}, [measure](const Run& run) { return Values{measure(run.worker)}; }};
}

// What each of `usual` things costs, and each of ten times as many.
Benchmark Tenfold(const char* name, int usual, double (*micros_each)(const Worker&, int)) {
  return {{{absl::StrCat(name, usual), "us"}, {absl::StrCat(name, 10 * usual), "us"}},
          [=](const Run& run) {
            return Values{micros_each(run.worker, usual), micros_each(run.worker, 10 * usual)};
          }};
}

std::string SizeName(int64_t bytes) {
  constexpr const char* kUnits[] = {"B", "KiB", "MiB", "GiB"};
  const char* const* unit = kUnits;
  for (; bytes >= 1024; bytes /= 1024) ++unit;
  return absl::StrCat(bytes, *unit);
}

Benchmark OfSweep(int64_t bytes) {
  const int rounds = static_cast<int>(std::clamp<int64_t>(1024 * kMebibyte / bytes, 5, 20000));
  return {.figures = {{"echo_" + SizeName(bytes), "us"}, {"memcpy_" + SizeName(bytes), "us"}},
          .measure =
              [=](const Run& run) {
                return Values{1e6 * EchoSeconds(run.worker, bytes, rounds),
                              1e6 * CopySeconds(bytes, rounds)};
              },
          .in_sweep = true};
}

double EchoGigabytesPerSecond(const Worker& worker, int64_t bytes, int rounds) {
  return 2e-9 * static_cast<double>(bytes) / EchoSeconds(worker, bytes, rounds);
}

std::vector<Benchmark> OnOneTransport() {
  std::vector<Benchmark> benchmarks = {
      {{{"start_to_first_reply", "s"}, {"rss", "MiB"}},
       [](const Run& run) {
         return Values{run.seconds_to_first_reply, ResidentMebibytes()};
       }},
      {{{"small", "us"}, {"small_p99", "us"}, {"small_cpu", "us"}},
       [](const Run& run) {
         const CallCost cost = SmallCallCost(run.worker, 200000, /*silence=*/{});
         return Values{cost.median, cost.p99, cost.cpu};
       }},
      {{{"after_10ms", "us"}, {"after_10ms_p99", "us"}, {"after_10ms_cpu", "us"}},
       [](const Run& run) {
         const CallCost cost = SmallCallCost(run.worker, 200, std::chrono::milliseconds(10));
         return Values{cost.median, cost.p99, cost.cpu};
       }},
      Single("pipelined", "calls/s",
             [](const Worker& worker) { return 1e6 / PipelinedMicrosEach(worker, 256); }),
      Single("1MiB", "GB/s",
             [](const Worker& worker) { return EchoGigabytesPerSecond(worker, kMebibyte, 1000); }),
      Single(
          "64MiB", "GB/s",
          [](const Worker& worker) { return EchoGigabytesPerSecond(worker, 64 * kMebibyte, 21); }),
      Single(
          "small_behind_64MiB_p99", "us",
          [](const Worker& worker) { return SmallCallBehindBulkMicros(worker, 64 * kMebibyte); }),
      Single("remote_to_here", "us", RemoteToHereMicros),
      {{{"split_mlp_step", "us"}, {"rss_after_training", "MiB"}},
       [](const Run& run) {
         return Values{SplitStepMicros(run.worker), ResidentMebibytes()};
       }},
      Single("allreduce_small", "us",
             [](const Worker& worker) { return 1e6 * AllReduceSeconds(worker, 64, 10000); }),
      Single(
          "allreduce_16MiB", "ms",
          [](const Worker& worker) { return 1e3 * AllReduceSeconds(worker, 16 * kMebibyte, 31); }),
      {{{"64_threads", "calls/s"}, {"64_threads_slowest", "% of the mean"}},
       [](const Run& run) {
         const Rates rates = RatesOfThreads(run.worker, 64);
         return Values{rates.total, rates.slowest_percent};
       }},
      {.figures = {{"8_workers", "calls/s"}, {"8_workers_beside_busy", "calls/s"}},
       .measure =
           [](const Run& run) {
             return Values{RatesOfWorkers(run.worker, /*busy_processes=*/0).total,
                           RatesOfWorkers(run.worker, /*busy_processes=*/2).total};
           },
       .workers = 8},
      Tenfold("per_call_of_", 256, PipelinedMicrosEach),
      Tenfold("per_rref_of_", 1000, ReferenceMicrosEach),
      Tenfold("per_node_of_", 1000, BackwardMicrosEach),
      Single("idle_cpu", "% of a core", IdlePercentOfCore),
  };
  for (int64_t bytes = 4; bytes <= 1024 * kMebibyte; bytes *= 2) {
    benchmarks.push_back(OfSweep(bytes));
  }
  return benchmarks;
}

}  // namespace

std::vector<Benchmark> AllBenchmarks() {
  std::vector<Benchmark> all;
  for (const std::string transport : {"shm", "tcp"}) {
    std::vector<Benchmark> benchmarks = OnOneTransport();
    if (transport == "tcp") benchmarks.push_back(Single("store_add", "us", StoreAddMicros));
    for (Benchmark& benchmark : benchmarks) {
      benchmark.transport = transport;
      for (Figure& figure : benchmark.figures) figure.name.insert(0, "weft." + transport + ".");
      all.push_back(std::move(benchmark));
    }
  }
  return all;
}

std::vector<double> Measure(const Benchmark& benchmark,
                            std::chrono::steady_clock::time_point launched, bool with_metrics) {
  const std::string& transport = benchmark.transport;
  Worker worker({.transports = {transport}, .metrics = with_metrics});
  ServeCalls(worker);
  ServeCrowds(worker);
  ServeTraining(worker);
  ServeStore(worker);
  ServeCollectives(worker);
  ServeProcessFigures(worker);
  worker.Start();

  std::vector<double> values;
  if (worker.info().rank == 0) {
    AwaitFirstReply(worker);
    const std::chrono::duration<double> start_up = std::chrono::steady_clock::now() - launched;
    if (const std::string used = worker.TransportTo(kPeer); used != transport) {
      Throw(Failure(Code::kInternal, "the link to measure uses \"%s\", not %s", used, transport));
    }
    values = benchmark.measure({worker, start_up.count()});
  }
  worker.Shutdown();
  return values;
}

}  // namespace weft::bench
