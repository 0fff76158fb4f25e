#pragma once

#include <mutex>

namespace weft {

// For each turn of a loop that waits for another core.
inline void RelaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

// For a lock that many threads each hold for far less time than it takes to sleep and wake.
class BriefMutex {
 public:
  void lock() {
    constexpr int kTries = 32;
    for (int tries = 0; tries < kTries; ++tries, RelaxCpu()) {
      if (mutex_.try_lock()) return;
    }
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace weft
