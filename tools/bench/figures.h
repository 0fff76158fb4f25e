#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

// The benchmarks, which use only the public API. docs/performance.md says what each measures.
namespace weft::bench {

struct Figure {
  // In full, as in "weft.shm.small".
  std::string name;
  std::string unit;
};

struct Run;

// One measurement, in processes of its own, so that it does not depend on what ran before it.
struct Benchmark {
  std::vector<Figure> figures;
  // A value for each figure.
  std::function<std::vector<double>(const Run&)> measure;
  int workers = 2;
  // Those take minutes and gigabytes together.
  bool in_sweep = false;
  std::string transport;
};

std::vector<Benchmark> AllBenchmarks();

// Plays this process's part in a launcher's group, which was started at `launched`. Rank 0 returns
// the values. Throws if any reply is wrong, or the link uses another transport.
std::vector<double> Measure(const Benchmark& benchmark,
                            std::chrono::steady_clock::time_point launched, bool with_metrics);

}  // namespace weft::bench
