#include "tools/bench/measure.h"

namespace weft::bench {
namespace {

constexpr int kWarmUpRounds = 3;

// Each round changes and checks a few elements, and the last one checks them all.
double AllReduceRounds(const Caller& caller, int64_t bytes, int rounds) {
  const Team pair(caller);
  const int64_t count = bytes / static_cast<int64_t>(sizeof(float));
  const auto share = static_cast<float>(caller.info().rank + 1);
  const Tensor input = Full({count}, share);
  float* const elements = input.data<float>();
  for (int round = 0; round < kWarmUpRounds; ++round) pair.AllReduce(input);
  Stopwatch stopwatch;
  for (int round = 1; round <= rounds; ++round) {
    const auto mark = static_cast<float>(round);
    elements[0] = elements[count - 1] = share * mark;
    const Tensor sum = stopwatch.Time([&] { return pair.AllReduce(input); });
    const float* const got = sum.data<float>();
    if (got[0] != 3 * mark || got[count - 1] != 3 * mark ||
        (round == rounds && std::count(got + 1, got + count - 1, 3.0F) != count - 2)) {
      Throw(absl::DataLossError("an all-reduce gave a wrong sum"));
    }
  }
  return stopwatch.MedianSeconds();
}

}  // namespace

void ServeCollectives(Worker& worker) {
  worker.Register("all_reduce_rounds", [](const Request& request, int64_t bytes, int rounds) {
    return AllReduceRounds(request, bytes, rounds);
  });
}

double AllReduceSeconds(const Worker& worker, int64_t bytes, int rounds) {
  const Future<Value> peers = worker.CallAsync(kPeer, "all_reduce_rounds", bytes, rounds);
  const double seconds = AllReduceRounds(worker, bytes, rounds);
  return std::max(seconds, peers.Get().ToFloat());
}

}  // namespace weft::bench
