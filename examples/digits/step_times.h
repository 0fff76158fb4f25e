#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace digits {

// Counts times by their first three digits, so that a run of any length needs little memory.
class StepTimes {
 public:
  void Add(std::chrono::microseconds time) {
    int64_t unit = 1;
    while (time.count() / unit >= 1000) unit *= 10;
    ++counts_[time / unit * unit];
    ++count_;
  }

  int64_t count() const { return count_; }

  // Unlike the mean, it ignores the first step, which generates the matrix kernels.
  std::chrono::microseconds Median() const {
    int64_t seen = 0;
    for (const auto& [time, count] : counts_) {
      seen += count;
      if (2 * seen >= count_) return time;
    }
    return {};
  }

 private:
  std::map<std::chrono::microseconds, int64_t> counts_;
  int64_t count_ = 0;
};

}  // namespace digits
