#include <cstring>
#include <future>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "tools/bench/measure.h"
#include "tools/bench/payload.h"

namespace weft::bench {
namespace {

template <class Echo>
double MedianEchoSeconds(int64_t bytes, int rounds, Echo echo) {
  Payload payload(bytes);
  Stopwatch stopwatch;
  for (int round = 0; round < rounds; ++round) {
    payload.CheckAndChange(stopwatch.Time([&] { return echo(payload.tensor()); }));
  }
  return stopwatch.MedianSeconds();
}

}  // namespace

void ServeCalls(Worker& worker) {
  worker.Register("echo", [](Tensor x) { return x; });
}

void AwaitFirstReply(const Worker& worker) { EchoSeconds(worker, kSmallBytes, 1); }

CallCost SmallCallCost(const Worker& worker, int rounds, Duration silence) {
  Payload payload(kSmallBytes);
  Stopwatch stopwatch;
  const double cpu_before = CpuSecondsOfBoth(worker);
  for (int round = 0; round < rounds; ++round) {
    std::this_thread::sleep_for(silence);
    payload.CheckAndChange(
        stopwatch.Time([&] { return worker.Call<Tensor>(kPeer, "echo", payload.tensor()); }));
  }
  const double cpu = CpuSecondsOfBoth(worker) - cpu_before;
  return {.median = 1e6 * stopwatch.MedianSeconds(),
          .p99 = 1e6 * stopwatch.PercentileSeconds(99),
          .cpu = 1e6 * cpu / rounds};
}

double PipelinedMicrosEach(const Worker& worker, int window) {
  std::vector<Payload> payloads;
  payloads.reserve(window);
  for (int i = 0; i < window; ++i) payloads.emplace_back(kSmallBytes).Change(static_cast<float>(i));
  Stopwatch stopwatch;
  for (int round = 0; round < 256000 / window; ++round) {
    const std::vector<Value> echoes = stopwatch.Time([&] {
      std::vector<Future<Value>> replies;
      replies.reserve(window);
      for (const Payload& payload : payloads) {
        replies.push_back(worker.CallAsync(kPeer, "echo", payload.tensor()));
      }
      return WaitAll(replies);
    });
    for (int i = 0; i < window; ++i) payloads[i].CheckAndChange(echoes[i].ToTensor());
  }
  return 1e6 * stopwatch.MedianSeconds() / window;
}

double EchoSeconds(const Worker& worker, int64_t bytes, int rounds) {
  return MedianEchoSeconds(bytes, rounds,
                           [&](const Tensor& x) { return worker.Call<Tensor>(kPeer, "echo", x); });
}

double CopySeconds(int64_t bytes, int rounds) {
  const Payload copy(bytes);
  return MedianEchoSeconds(bytes, rounds, [&](const Tensor& x) {
    std::memcpy(copy.tensor().data<float>(), x.data<float>(), bytes);
    return copy.tensor();
  });
}

double SmallCallBehindBulkMicros(const Worker& worker, int64_t bytes) {
  std::atomic<bool> measured{false};
  const Payload large(bytes);
  // This fills both allocators' caches. On a virtual machine, the first touch of a huge page can
  // stall a thread for milliseconds.
  for (int round = 0; round < 3; ++round) {
    std::vector<Future<Value>> echoes(4);
    for (Future<Value>& echo : echoes) echo = worker.CallAsync(kPeer, "echo", large.tensor());
    WaitAll(echoes);
  }
  std::future<void> stream = std::async(std::launch::async, [&] {
    Future<Value> older = worker.CallAsync(kPeer, "echo", large.tensor());
    while (!measured) std::exchange(older, worker.CallAsync(kPeer, "echo", large.tensor())).Get();
    older.Get();
  });
  absl::Cleanup end_stream = [&] { measured = true; };
  Payload small(kSmallBytes);
  Stopwatch stopwatch;
  for (int round = 0; round < 5000; ++round) {
    // Calls that followed each other at once would mostly fall into the stream's gaps.
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    small.CheckAndChange(
        stopwatch.Time([&] { return worker.Call<Tensor>(kPeer, "echo", small.tensor()); }));
  }
  std::move(end_stream).Invoke();
  stream.get();
  return stopwatch.PercentileSeconds(99) * 1e6;
}

double RemoteToHereMicros(const Worker& worker) {
  return 1e6 * MedianEchoSeconds(kSmallBytes, 20000, [&](const Tensor& x) {
           return worker.ToHere<Tensor>(worker.Remote(kPeer, "echo", x));
         });
}

double ReferenceMicrosEach(const Worker& worker, int count) {
  Payload payload(kSmallBytes);
  Stopwatch stopwatch;
  for (int round = 0; round < 100000 / count; ++round) {
    payload.CheckAndChange(stopwatch.Time([&] {
      std::vector<RRef> references;
      references.reserve(count);
      for (int i = 0; i < count; ++i) {
        references.push_back(worker.Remote(kPeer, "echo", payload.tensor()));
      }
      Tensor last;
      for (const RRef& reference : references) last = worker.ToHere<Tensor>(reference);
      references.clear();
      // It is answered after their releases have been read.
      worker.Call<Tensor>(kPeer, "echo", last);
      return last;
    }));
  }
  return 1e6 * stopwatch.MedianSeconds() / count;
}

}  // namespace weft::bench
