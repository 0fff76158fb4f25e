#include <stdexcept>

#include "tools/bench/measure.h"

namespace weft::bench {

void ServeStore(Worker& worker) {
  worker.Register("time_store_add", [](const Request& request) {
    const std::shared_ptr<Store> store = request.store();
    Stopwatch stopwatch;
    for (int round = 1; round <= 3000; ++round) {
      if (ValueOrThrow(stopwatch.Time([&] { return store->Add("counter", 1); })) != round) {
        throw std::runtime_error("the store gave a wrong sum");
      }
    }
    return stopwatch.MedianSeconds();
  });
}

// The peer adds, because this process hosts the store.
double StoreAddMicros(const Worker& worker) {
  return 1e6 * worker.Call<double>(kPeer, "time_store_add");
}

}  // namespace weft::bench
