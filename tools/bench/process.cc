#include <unistd.h>

#include <ctime>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "tools/bench/measure.h"

namespace weft::bench {
namespace {

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

}  // namespace

void ServeProcessFigures(Worker& worker) { worker.Register("cpu_seconds", CpuSeconds); }

double ResidentMebibytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages)) {
    throw std::runtime_error("cannot read /proc/self/statm");
  }
  return resident_pages * getpagesize() / (1 << 20);
}

double CpuSecondsOfBoth(const Worker& worker) {
  return worker.Call<double>(kPeer, "cpu_seconds") + CpuSeconds();
}

double IdlePercentOfCore(const Worker& worker) {
  constexpr std::chrono::duration<double> kRest(2);
  const auto peer_before = worker.Call<double>(kPeer, "cpu_seconds");
  const double own_before = CpuSeconds();
  std::this_thread::sleep_for(kRest);
  const double own = CpuSeconds() - own_before;
  const double peer = worker.Call<double>(kPeer, "cpu_seconds") - peer_before;
  return 100 * std::max(own, peer) / kRest.count();
}

}  // namespace weft::bench
